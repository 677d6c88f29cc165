people: {ana: member}

scenarios:
  - name: A stranger gets a pairing code, and reaches no model
    steps:
      - stranger: Hello?
      - bot: {to: stranger, says: pairing code}
      - silence

  - name: In a group it answers only when it is mentioned
    steps:
      - ana: {say: "Lunch, anyone?", in: kitchen, mention: false}
      - silence
      - ana: {say: "What is 12 * 34?", in: kitchen}
      - model: {call: calculate, with: {expression: 12 * 34}}
      - called: {tool: calculate, result: 408}
      - model: It is 408.
      - bot: {to: kitchen, says: 408}

  - name: It can read the web, and cannot write to it
    stubs:
      web_fetch: Python 3.11 is supported until October 2027.
    steps:
      - ana: How long is Python 3.11 supported?
      - offered: [web_search, web_fetch]
      - not_offered: [http_request, browser]
      - model: {call: web_fetch, with: {url: "https://devguide.python.org/versions/"}}
      - called: {tool: web_fetch, result: October 2027}
      - model: Until October 2027.
      - bot: October 2027

  - name: A reminder outlives a crash
    steps:
      - ana: Remind me in a week to water the plants.
      - model: {call: schedule, with: {action: create, text: Water the plants., after: 7d}}
      - model: I will.
      - bot: I will.
      - crash: {down_for: 1d}
      - wait: 5d23h
      - silence
      - wait: 1h
      - bot: {to: ana, says: Water the plants.}
      - silence

  - name: A reply waits out a rate limit
    steps:
      - ana: Hello
      - rate_limit: 1m
      - model: Hello, Ana.
      - silence
      - wait: 1m
      - bot: {exactly: "Hello, Ana."}
      - silence
