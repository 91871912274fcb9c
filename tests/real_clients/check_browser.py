"""A scripted agent fills in a form through `refold wrap` and Playwright MCP, with only the refs that views give it."""

import json
import re
import shutil
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from mcp import Client, StdioServerParameters
from real_clients.harness import Sandbox, program
from support import REFOLD, text_of
from ways_support import the_view

pytestmark = pytest.mark.anyio

ROWS = "".join(
    f'<tr><td><input type=checkbox aria-label="Pick {n}" value={n}><td><a href=/p/{n}>P-{n}</a><td>{n % 9 + 1} kg'
    f"<td>{'lost' if n == 7041 else 'sorted'}<td><button>Track</button>"
    for n in range(7000, 7060)
)
PAGE = f"""<!doctype html><title>Claims</title><link rel=icon href=data:,><h1>Claims</h1>
<section id=step aria-label=Claim></section><table>{ROWS}</table><script>
const claim = {{}}, value = id => document.getElementById(id).value, show = html => step.innerHTML = html;
function first() {{ show(`<p>Step 1: pick the lost parcel</p><button onclick=second()>Next</button>`) }}
function second() {{
  claim.parcel = document.querySelector(":checked").value;
  show(`<p>Step 2</p><label>Company <input id=firm></label><label>Refund <select id=how><option>Voucher
    <option>Transfer</select></label><p id=wrong role=alert></p><button onclick=third()>Next</button>`) }}
function third() {{
  if (!value("firm")) return wrong.textContent = "Name the company";
  Object.assign(claim, {{company: value("firm"), refund: value("how")}});
  show(`<dialog open aria-label=Confirm><label><input type=checkbox onchange="go.disabled=false"> It is true</label>
    <button id=go disabled onclick="show('Filed: ' + Object.values(claim).join(', '))">File it</button></dialog>`) }}
first()</script>"""


class Agent:
    def __init__(self, client):
        self.client, self.read, self.costs = client, "", []

    async def look(self):
        shown = text_of(await self.client.call_tool("browser_snapshot", {}))
        print(shown)
        found = the_view(shown)
        self.costs.append(found.tokens_after / found.tokens_before)
        self.read += "".join(line for line in shown.splitlines(keepends=True) if not line.startswith("- "))
        return shown

    async def act(self, tool, pattern, **arguments):
        """On the element whose ref came last after `pattern`."""
        target = re.findall(pattern, self.read)[-1]
        result = await self.client.call_tool(tool, {"target": target, **arguments})
        assert not result.is_error, text_of(result)
        return await self.look()


@pytest.fixture
def site(tmp_path):
    (tmp_path / "index.html").write_text(PAGE)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def sandbox():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is too long a path for Chromium's socket
        yield Sandbox(folder)


async def test_a_form_of_several_steps(sandbox, site):
    config = sandbox.project / "browser.json"
    launch = {"executablePath": shutil.which("chromium"), "args": ["--disable-background-networking"]}
    config.write_text(json.dumps({"browser": {"launchOptions": launch}}))
    playwright = [program("playwright-mcp"), "--headless", "--isolated", "--no-sandbox", f"--config={config}"]
    command, *arguments = *REFOLD, "wrap", "--", *playwright
    async with Client(
        StdioServerParameters(command=command, args=arguments, env=sandbox.env, cwd=sandbox.project)
    ) as c:
        await c.call_tool("browser_navigate", {"url": site})
        agent = Agent(c)
        first = await agent.look()
        await agent.act("browser_click", r'"Pick \d+" (e\d+).*\| lost')
        await agent.act("browser_click", r'button "Next" (e\d+)')
        assert "Name the company" in await agent.act("browser_click", r'button "Next" (e\d+)')
        await agent.act("browser_type", r'textbox "Company" (e\d+)', text="Northern Freight")
        await agent.act("browser_select_option", r'combobox "Refund" (e\d+)', values=["Transfer"])
        await agent.act("browser_click", r'button "Next" (e\d+)')
        await agent.act("browser_click", r'checkbox "It is true" (e\d+)')
        assert "Filed: 7041, Northern Freight, Transfer" in await agent.act("browser_click", r'"File it" (e\d+)')
        table = {"id": the_view(first).id, "pointer": re.search(r"\[table (e\d+)", first)[1]}
        assert text_of(await c.call_tool("expand", table)).lstrip().startswith("- table")
    print("shares of the originals:", [round(cost, 3) for cost in agent.costs])
    assert max(agent.costs) < 0.35
