"""Scripts: what they can do, what they cannot, and what comes back."""

import json
import re

import pytest


@pytest.fixture
def gateway(site):
    site.configure({"a": site.entry("a"), "my-notes": site.entry("n", ["find-note"])})
    return site.serve()


def run(gateway, code, *, failed=False):
    """The output, after the line with the time."""
    status, _, output = gateway.text("codemode", code=code, failed=failed).partition("\n")
    assert re.fullmatch(rf"Script {'failed' if failed else 'completed'} in [\d.]+ s", status)
    return output


def test_only_what_a_script_outputs_comes_back(gateway):
    code = """
        const [{name}] = await searchTools("notes", {limit: 1});
        const result = await tools[name]({big: "x".repeat(1e5)});
        console.log(name, {n: 1n}, undefined);
        text((await describeTool("mcp__MY-notes__find-note")).description + " é\\ud800");
        return [JSON.parse(result.content[0].text).tool, (await tools.mcp__a__fail()).isError] // The end.
    """
    assert run(gateway, code).splitlines() == [
        *("==> text 1/2 <==", "The find-note tool é\ud800", "==> text 2/2 <==", '["find-note",true]'),
        *("<console_output>", 'mcp__my_notes__find_note {"n":"1"} undefined', "</console_output>"),
    ]
    assert (
        run(gateway, "try { await tools.mcp__a__refuse() } catch (e) { text(e.message); exit() } text(2)")
        == "not today."
    )
    picture = {"type": "image", "mimeType": "image/png", "data": "AAAA"}
    assert gateway.call("codemode", code=f"image({picture})")["content"][1:] == [picture]
    long = run(gateway, '\n// @options: {"max_output_tokens": 2}\nreturn "head" + "-".repeat(100) + "tail"')
    assert long == "head\n[... 100 characters left out ...]\ntail"

    odd = "return [await Promise.allSettled([tools.x()]), new Map([[1, new Set([2])]]), Promise.resolve()]"
    settled = [{"status": "rejected", "reason": "Error: Unknown tool: x."}]
    assert json.loads(run(gateway, odd)) == [settled, {"1": [2]}, "[object Promise]"]


def test_calls_run_side_by_side_and_unfinished_ones_are_cancelled(gateway):
    code = "return Promise.race([tools.mcp__a__sleep({seconds: 600}), tools.mcp__a__sleep({seconds: 0})])"
    assert re.fullmatch(".*slept.*\nCalls not awaited, and so cancelled: 1", run(gateway, code))
    assert any(gateway.value("mcp__a__cancelled") for _ in range(20))
    many = "const all = await Promise.all([...Array(250)].map((_, n) => tools.mcp__a__echo({n})));"
    assert run(gateway, f"{many} return all.every((r, n) => JSON.parse(r.content[0].text).arguments.n === n)") == "true"


def test_a_script_has_no_way_out(gateway):
    names = ["std", "os", "process", "require", "fetch", "setTimeout", "send", "print", "scriptArgs", "Worker"]
    assert run(gateway, f"globalThis.kept = 1; return {names}.filter(name => name in globalThis)") == "[]"
    assert run(gateway, "return typeof kept") == "undefined"
    for code in ("await import('os')", "await import('/etc/hostname')", "await tools.codemode({code: '1'})"):
        assert run(gateway, code, failed=True).startswith("Script error: ")


def test_each_fault_is_an_error_and_the_next_call_works(gateway):
    brief = '// @options: {"timeout_ms": 300}\n'
    faults = {
        brief + "while (true) {}": "more than 0.3 s",
        brief + "while(1){await 0}": "more than 0.3 s",
        "const all = []; while (true) all.push(new ArrayBuffer(1e7))": "out of memory",
        "const f = () => f(); f()": "stack",
        "text('kept');\n\nnull.x": "kept\nScript error: TypeError: .* \\(line 3\\)",
        "let let = (": "SyntaxError",
        "await new Promise(() => {})": "nothing will settle",
        "await tools.mcp__a__echo('words')": "must be an object",
        "\nawait tools.mcp__a__ecko()": r"Did you mean mcp__a__echo\? \(line 2\)",
        "return Object.keys(tools)": "use searchTools",
        "await searchTools({query: 'notes'})": "must be a string",
        "image('https://example.com/a.png')": "data URL",
    }
    for code, complaint in faults.items():
        assert re.search(complaint, run(gateway, code, failed=True)), code
    assert "timeout_ms must be" in gateway.text("codemode", code='// @options: {"timeout_ms": -1}', failed=True)
    assert "@options takes" in gateway.text("codemode", code="// @options: {oops}", failed=True)
    assert run(gateway, "return 6 * 7") == "42"


@pytest.mark.real
@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("while (true) {}", "computed for more than 10 s"),
        ("while(1){await 0}", "computed for more than 10 s"),
        ("let all = {}; while (true) all = {all, more: [1, 2, 3]}", "out of memory"),
        ("globalThis.all = []; while (true) all.push({n: all.length})", "out of memory"),
        ("while (true) tools.mcp__a__sleep({seconds: 60})", "more than 5000 calls"),
        ("while (true) text('x'.repeat(4e6))", "output more than"),
        ("while (true) text(1)", "more than 100000 outputs and calls"),
    ],
)
def test_the_default_limits_which_take_seconds_to_reach(gateway, code, complaint):
    assert complaint in run(gateway, code, failed=True)
    assert '\\"a\\"' in run(gateway, "return tools.mcp__a__echo()")
