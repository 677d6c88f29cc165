env:
  ALERTS_ENABLED: true
  ALERTS_SECRET: not-the-real-one-at-all
  ALERTS_ROOM: C01

stubs:
  web_search: Stripe reports raised error rates since 07:40.

scenarios:
  - name: An alert is triaged once, through a crash and a repeated delivery
    steps:
      - trigger: &alert
          id: alert
          payload: {title: Checkout errors, upstream: Stripe, rate: 0.31}
          headers: {Idempotency-Key: a-1}
      - model: {asked: likeliest causes, say: "A bad deploy, an expired key or Stripe."}
      - model: {asked: search for an outage, call: web_search, with: {query: Stripe status}}
      - model: {asked: search for an outage, say: Stripe has an incident.}
      - crash: {during: model}
      - model: {asked: "Known outages: Stripe has an incident", say: Urgent. Check Stripe first.}
      - called: {tool: web_search, times: 1}
      - bot: {to: "slack:C01", says: Check Stripe first}
      - silence

      - trigger: *alert
      - silence

  - name: An investigation waits days for its logs, and reports to the chat
    steps:
      - member: Why did checkout fail? The logs will be in the workspace later.
      - model: {in: chat, call: start_session, with: {agent_id: investigator, prompt: Wait for logs/.}}
      - model: {in: chat, say: I have begun.}
      - model: {in: session, call: watch_files, with: {globs: [logs], existing: true}}
      - bot: I have begun

      - crash: {down_for: 2d}
      - silence

      - put_file: {path: logs/app.log, text: "07:41 ERROR stripe timeout"}
      - called: {tool: watch_files, result: logs/app.log}
      - model: {call: read, with: {path: logs/app.log}}
      - called: {tool: read, result: stripe timeout}
      - model: {call: write, with: {path: report.md, content: "07:41 Stripe timed out."}}
      - model: {call: task_complete, with: {result: Stripe timed out from 07:41.}}
      - model: {in: chat, asked: Stripe timed out, say: It was Stripe.}
      - file: {path: report.md, says: Stripe timed out}
      - bot: {to: member, says: It was Stripe}

  - name: A chat has no shell
    steps:
      - member: Run uptime.
      - model: {call: exec, with: {command: uptime}}
      - refused: exec
      - model: I can do that only in a session.
      - bot: only in a session
