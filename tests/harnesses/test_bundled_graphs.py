async def test_nodes_keep_their_order_and_follow_a_commit_that_only_changes_it(bench):
    await bench.install({"shared.yaml": "graphs: {g: {nodes: {z: One, a: Two}}}"})
    assert list(bench.bots["desk"].graphs["g"].nodes) == ["z", "a"]
    await bench.sync({"shared.yaml": "graphs: {g: {nodes: {a: Two, z: One}}}"})
    assert list(bench.bots["desk"].graphs["g"].nodes) == ["a", "z"]
