people: {ana: member, ben: member}

scenarios:
  - name: Expenses go to the specialist, who keeps the chat through a crash
    steps:
      - ana: I need to claim a taxi and a lunch.
      - model: {call: switch_to_agent, with: {agent_id: expenses, prompt: Ana claims a taxi and a lunch.}}
      - not_offered: calculate
      - model: {agent: expenses, call: ask_user, with: {prompt: "In which currency?", choices: [EUR, USD]}}
      - offered: calculate
      - not_offered: [schedule, message_bot]
      - bot: {says: which currency, buttons: [EUR, USD]}
      - agent: expenses

      - crash
      - ana: {press: EUR}
      - model: {agent: expenses, asked: EUR, say: "And the amounts?"}
      - bot: the amounts

      - ana: 31.50 and 18.
      - model: {call: calculate, with: {expression: 31.50 + 18}}
      - called: {tool: calculate, result: 49.5}
      - model: Your claim comes to 49.50 EUR.
      - bot: 49.50 EUR

      - ben: Where is the printer?
      - model: On the second floor.
      - bot: {to: ben, says: second floor}
      - agent: front_desk

  - name: It asks the researcher, and passes the answer on
    stubs:
      web_search: "Public holidays in Norway: 17 May is Constitution Day. https://example.org/holidays"
    steps:
      - ana: Is the Oslo office open on 17 May?
      - model:
          agent: front_desk
          call: message_bot
          with: {to: researcher, text: "Is 17 May a holiday in Norway?", wait: true}
      - model: {agent: researcher, call: web_search, with: {query: Norway public holidays}}
      - crash: {during: model}
      - model: {agent: researcher, call: task_complete, with: {result: "Yes, it is Constitution Day."}}
      - called: {tool: message_bot, result: Constitution Day, times: 1}
      - model: {agent: front_desk, say: "No, it is closed for Constitution Day."}
      - bot: {to: ana, says: closed}
      - silence

  - name: A guest cannot set the researcher to work
    steps:
      - guest: Ask the researcher about the weather.
      - not_offered: message_bot
      - model: {call: message_bot, with: {to: researcher, text: "What is the weather?"}}
      - refused: message_bot
      - model: I cannot do that for you.
      - bot: cannot
