"""An agent's loop that sends each request through a fold, in any API's shape."""

import json
import re

from refold.engine import view

NAMES = ("Bash", "Read", "Skill", "mcp__refold__expand")


def source(name, functions=40):
    return "".join(
        f"def {name}_{n}(order):\n    total = order.price * {n} + fee('{name}')\n    return total - {n}\n\n"
        for n in range(functions)
    )


def numbered(text, first=1):
    return "".join(f"{n:6}\t{line}\n" for n, line in enumerate(text.splitlines(), first))


def diff(*names):
    added = {name: [f"+{line}\n" for line in source(name, 15).splitlines()] for name in names}
    return "".join(
        f"diff --git a/{name}.py b/{name}.py\nindex 0000000..1234567 100644\n--- a/{name}.py\n+++ b/{name}.py\n"
        f"@@ -0,0 +1,{len(lines)} @@\n{''.join(lines)}"
        for name, lines in added.items()
    )


def ids_in(text):
    return re.findall(r"c_[0-9a-z]{12}", text)


def gaps_in(text):
    return [line for line in text.split("\n") if line.startswith(view.GAP) and "shown before" in line]


class Agent:
    def __init__(self, fold, api="anthropic", *, signed=False, tools=NAMES, **extra):
        self.fold, self.api, self.signed, self.tools, self.extra = fold, api, signed, tools, extra
        self.history, self.now, self.calls = [{"role": "user", "content": "Fix the shop."}], 0, 0

    @property
    def body(self):
        tools = [{"name": name} for name in self.tools]
        key = "input" if self.api == "responses" else "messages"
        return {"model": "mock", "tools": tools, key: list(self.history), **self.extra}

    def send(self):
        self.sent = self.fold(self.body, api=self.api, now=self.now)
        return self.sent

    @property
    def messages(self):
        return self.sent.get("messages") or self.sent["input"]

    @property
    def results(self):
        blocks = (b for m in self.messages for b in (m["content"] if isinstance(m.get("content"), list) else [m]))
        return [b.get("output") or b["content"] for b in blocks if {"tool_use_id", "tool_call_id", "output"} & b.keys()]

    def call(self, name, input, output, wait=1):
        """The result as it is first sent."""
        self.now, self.calls = self.now + wait, self.calls + 1
        id, function = f"call_{self.calls}", {"name": name, "arguments": json.dumps(input)}
        if self.api == "anthropic":
            thinking = [{"type": "thinking", "thinking": "", "signature": "c2ln"}] * self.signed
            self.history += [
                {
                    "role": "assistant",
                    "content": [*thinking, {"type": "tool_use", "id": id, "name": name, "input": input}],
                },
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": output}]},
            ]
        elif self.api == "chat":
            signature = {"extra_content": {"google": {"thought_signature": "c2ln"}}} if self.signed else {}
            self.history += [
                {"role": "assistant", "tool_calls": [{"id": id, "function": function, **signature}]},
                {"role": "tool", "tool_call_id": id, "content": output},
            ]
        else:
            self.history += [{"type": "reasoning", "encrypted_content": "c2ln"}] * self.signed
            self.history += [
                {"type": "function_call", "call_id": id, **function},
                {"type": "function_call_output", "call_id": id, "output": output},
            ]
        self.send()
        return self.results[-1]

    def run(self, command, output, **options):
        return self.call("Bash", {"command": command}, output, **options)

    def read(self, path, text, **options):
        return self.call("Read", {"file_path": path}, text, **options)

    def idle(self, requests):
        for _ in range(requests):
            self.run("true", "ok")
