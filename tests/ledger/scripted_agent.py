"""The least that an agent does: send the conversation, run the tool that the model names, repeat."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen


def bash(command):
    arguments = [sys.executable, *command.split()[1:]]
    return subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def edit(file, old, new):
    Path(file).write_text(Path(file).read_text().replace(old, new))
    return "edited"


def main():
    tools = [{"name": name, "input_schema": {}} for name in ("Bash", "Edit", "mcp__refold__expand")]
    history = [{"role": "user", "content": Path("TASK.md").read_text()}]
    headers = {"content-type": "application/json", "x-claude-code-session-id": "scripted"}
    while True:
        body = json.dumps({"model": "mock", "tools": tools, "messages": history}).encode()
        with urlopen(Request(f"{os.environ['ANTHROPIC_BASE_URL']}/v1/messages", body, headers)) as response:
            (block,) = json.load(response)["content"]
        if block["type"] != "tool_use":
            return
        output = {"Bash": bash, "Edit": edit}[block["name"]](**block["input"])
        result = {"type": "tool_result", "tool_use_id": block["id"], "content": output}
        history += [{"role": "assistant", "content": [block]}, {"role": "user", "content": [result]}]


if __name__ == "__main__":
    main()
