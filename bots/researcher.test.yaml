stubs:
  web_search: |
    Mount Everest
    https://example.org/everest
    The highest mountain above sea level.
  web_fetch:
    - {with: {url: "https://example.org/everest"}, returns: Everest is 8849 m high.}
    - {error: "The page answered with HTTP 404."}

scenarios:
  - name: It searches, reads and cites
    steps:
      - member: How high is Everest?
      - model: {call: web_search, with: {query: height of Everest}}
      - model: {call: web_fetch, with: {url: "https://example.org/everest"}}
      - called: {tool: web_fetch, result: 8849 m}
      - model: "8849 m. Source: https://example.org/everest"
      - bot: {says: [8849 m, example.org/everest]}

  - name: A page that is gone is an error for the model, and the turn goes on
    steps:
      - member: Summarise https://example.org/gone
      - model: {call: web_fetch, with: {url: "https://example.org/gone"}}
      - called: {tool: web_fetch, error: 404}
      - model: That page is gone.
      - bot: gone

  - name: It changes nothing, even for an owner
    steps:
      - owner: Post this to our webhook.
      - not_offered: [http_request, browser, schedule]
      - model: {call: http_request, with: {url: "https://example.org/hook", method: POST}}
      - refused: http_request
      - model: I can only read.
      - bot: only read
