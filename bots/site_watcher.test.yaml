env:
  WATCH_ENABLED: true
  WATCH_URL: https://portal.example.com/orders
  WATCH_HOST: portal.example.com
  WATCH_USER: ana
  WATCH_PASSWORD: not-the-real-one
  WATCH_ROOM: C01

stubs:
  browser: "Orders: 1041 is packed."

scenarios:
  - name: It reports a change, keeps quiet without one, and rests at the weekend
    start: 2025-01-09T07:00   # a Thursday
    steps:
      - wait: 1h
      - model: {call: browser, with: {url: "https://portal.example.com/orders"}}
      - model: Order 1041 is packed.
      - bot: {to: "slack:C01", says: packed}

      - wait: 1d
      - model: {asked: Order 1041 is packed, call: browser, with: {url: "https://portal.example.com/orders"}}
      - model: NO_REPLY
      - called: browser
      - silence

      - wait: 2d
      - not_called: browser
      - silence

      - stubs: {browser: "Orders: 1041 has shipped."}
      - wait: 1d
      - model: {call: browser, with: {url: "https://portal.example.com/orders"}}
      - called: {tool: browser, result: shipped}
      - model: Order 1041 has shipped.
      - bot: {to: "slack:C01", says: shipped}

  - name: The morning run signs in unasked, and a member's request needs approval
    start: 2025-01-09T07:00
    steps:
      - wait: 1h
      - model: &open {call: browser, with: {url: "https://portal.example.com/login"}}
      - model: &sign_in
          call: browser
          with: {steps: [{action: type, target: e2, secret: password}, {action: click, target: e3}]}
      - model: NO_REPLY
      - called: {tool: browser, times: 2}
      - silence

      - member: Sign in and have a look.
      - model: *open
      - model: *sign_in
      - approval: browser
      - called: {tool: browser, times: 1}
      - bot: {to: owner, says: portal.example.com}

  - name: It reaches no other site
    steps:
      - owner: Open https://example.org
      - model: {call: browser, with: {url: "https://example.org"}}
      - refused: browser
      - model: I may only open the portal.
      - bot: only open the portal
