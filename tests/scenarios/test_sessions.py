import pytest

from botyard.definitions import DefinitionError
from sandboxing import needs_bubblewrap

TOOLS = ("toolsets: [system,", "toolsets: [workspaces, workspace_ext, work, system,")
HOOKS = """
triggers:
  - id: deploy
    webhook: {secret: "${HOOK_SECRET}", max_bytes: 100}
    filter: payload.ok == true and payload.build > 9 and payload.tag == '1'
    text: Build {{ payload.build }} is out.
    to: "telegram:-5"
  - {id: token, webhook: {secret: "${HOOK_SECRET}", auth: bearer}}
  - {id: nightly, cron: 0 3 * * *, session: Tidy up.}
  - {id: unset, webhook: {secret: "${OTHER_SECRET:-}"}}
"""
START = """
- owner: Get it ready.
- model: {in: chat, call: start_session, with: {prompt: Prepare.}}
- model: {in: chat, say: On it.}
"""


@pytest.fixture
def shop(shop):
    shop.configure(HOOKS, replacing=TOOLS)
    return shop


async def test_a_session_waits_for_everything_with_a_crash_at_each_wait(shop):
    shop.configure(HOOKS + "workspaces: {providers: {default: {folder: real}}}", replacing=TOOLS)
    await shop.passes(
        START
        + """
- model: {in: session, call: write, with: {path: notes.md, content: A draft}}
- model: {in: session, call: watch_files, with: {globs: [inbox], timeout_s: 864000}}
- bot: On it
- crash: {down_for: 1h}
- wait: 12h
- silence
- file: {path: notes.md, exactly: A draft}

- put_file: {path: inbox/a.csv, text: "1,2"}
- called: {tool: watch_files, result: inbox/a.csv}
- model: {call: read, with: {path: inbox/a.csv}}
- called: {tool: read, result: "1,2"}
- model: {call: subscribe_to_trigger, with: {trigger: token}}
- crash

- trigger: {id: token, payload: Version seven}
- called: {tool: subscribe_to_trigger, result: Version seven}
- model: {call: ask_user, with: {prompt: "Ship it?", choices: [Yes, No]}}
- bot: {says: Ship it, buttons: [Yes, No]}
- crash

- owner: {press: Yes}
- model: {in: session, call: task_complete, with: {result: Shipped.}}
- crash: {during: model}
- model: {in: chat, asked: Shipped, say: It is out.}
- bot: It is out
"""
    )
    assert not (shop.root / "real").exists() and not (shop.root / ".botyard").exists()


async def test_a_watch_times_out_by_the_clock_and_sees_a_deletion(shop):
    await shop.passes(
        START
        + """
- model: {in: session, call: write, with: {path: lock, content: x}}
- model: {in: session, call: watch_files, with: {globs: [lock], timeout_s: 3600}}
- wait: 1h
- called: {tool: watch_files, error: Nothing happened}
- model: {call: watch_files, with: {globs: [lock]}}
- put_file: {path: lock, delete: true}
- called: {tool: watch_files, result: deleted}
- model: {call: sleep, with: {seconds: 60}}
"""
    )


@pytest.mark.parametrize(
    ("step", "failure"),
    [
        ("file: other.md", "no such file"),
        ("file: {path: a.md, says: two}", 'a file a.md that says "two"'),
        ("put_file: {path: b.md, delete: true}", "b.md cannot be changed"),
        (f"trigger: {{id: deploy, payload: {'x' * 101}}}", "HTTP 413"),
    ],
)
async def test_a_step_that_does_not_hold_fails(shop, step, failure):
    steps = """
- model: {in: session, call: write, with: {path: a.md, content: one}}
- model: {in: session, call: sleep, with: {seconds: 60}}
- file: a.md
"""
    assert failure in (await shop.fails(f"{START}{steps}- {step}")).report()


@needs_bubblewrap
async def test_a_command_runs_in_a_sandbox_and_needs_a_stub_without_one(shop):
    steps = """
- model: {in: session, call: exec, with: {command: echo $((6 * 7)) > answer}}
- model: {in: session, call: sleep, with: {seconds: 60}}
- file: {path: answer, exactly: 42}
"""
    await shop.passes(START + steps)
    loose = "permissions: {exec: allow}\nworkspaces: {providers: {default: {sandbox: none}}}"
    shop.configure(loose, replacing=TOOLS)
    assert "exec would reach outside" in (await shop.fails(START + steps)).report()


async def test_a_webhook_is_signed_typed_filtered_and_dropped_as_a_repeat(shop):
    await shop.passes("""
        - trigger: &out {id: deploy, payload: {ok: true, build: 17, tag: "1"}, headers: {Idempotency-Key: a}}
        - bot: {to: "telegram:-5", exactly: Build 17 is out.}
        - crash
        - trigger: *out
        - silence
        - trigger: {id: deploy, payload: {ok: false, build: 18, tag: "1"}}
        - silence
        - trigger: nightly
        - model: {in: session, asked: Tidy up, say: All is tidy.}
        - bot: {to: owner, says: All is tidy}
    """)


async def test_parallel_nodes_take_their_own_replies_and_none_is_repeated_after_a_crash(shop):
    graph = """
graphs:
  review:
    nodes:
      both: {fan_out: [style, facts]}
      style: Check the style.
      facts: Check the facts.
      joined: {fan_in: both}
      sure: {question: "{{ style }} {{ facts }} Publish?", choices: [Yes]}
"""
    shop.configure(graph, replacing=TOOLS)
    await shop.passes("""
        - owner: Review it.
        - model: {call: invoke_workflow, with: {id: review}}
        - model: {asked: the facts, say: True.}
        - model: {asked: the style, say: Neat.}
        - bot: Neat. True. Publish?
        - crash
        - owner: {press: Yes}
        - called: {tool: invoke_workflow, result: Yes}
        - model: Published.
        - bot: Published
    """)


@pytest.mark.parametrize(
    ("step", "mistake"),
    [
        ("trigger: depoy", "Did you mean 'deploy'"),
        ("trigger: unset", "its secret is empty"),
        ("trigger: {id: nightly, payload: {a: 1}}", "not a webhook"),
        ("put_file: ../bot.yaml", "inside the workspace"),
    ],
)
async def test_a_mistake_is_found_before_anything_runs(shop, step, mistake):
    shop.script(f"- {step}\n- silence")
    with pytest.raises(DefinitionError, match=mistake):
        await shop.run()


@pytest.mark.parametrize("name", ["file", "put_file", "trigger"])
async def test_a_person_may_have_the_name_of_one_of_these_steps(shop, name):
    steps = f"- {name}: Hello\n- model: Hi.\n- bot: {{to: {name}, says: Hi}}"
    await shop.passes(steps, f"people: {{{name}: member}}")
    shop.script(f"- {name}: Hello", f"people: {{{name}: member}}")
    with pytest.raises(DefinitionError, match="expects nothing"):
        await shop.run()
