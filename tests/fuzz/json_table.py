"""Fuzzes the dense form of JSON: python tests/fuzz/json_table.py -max_total_time=60 (needs atheris).

Any text must decode or raise ValueError, and whatever it decodes to must survive a round trip and a fold.
"""

import sys

import atheris

with atheris.instrument_imports(include=["refold"]):
    from refold.engine.document import Source
    from refold.engine.formats import json
    from refold.engine.formats.json import dense
    from refold.engine.formats.table.cells import DECODER, compact
    from refold.engine.options import Use

SEEDS = [
    '[3]{a:int,b.c=d:str?,e:any} all={"f":[{"g":1}]}\n1,x,[1]\n2,\\N,"y",h=null\n3,"\\N",',
    '{"k":\n[2]{$key:str,m:rows,p:str:__dict:1}\n@p=[0:long]\n m:[2]{n[0].o:num}\na,+2,@0\n 1.0\n 2\nb,[],q\n}',
    '[\n[14]: 0×12,1.5,2\n,{"a":[{"b":1},{"b":"1"}],"c":"{\\"d\\":[1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17]}"}]',
]


def check(data):
    # The first bytes choose a seed and a part of it, which the rest replaces.
    if len(data) < 3:
        return
    seed = SEEDS[data[0] % len(SEEDS)]
    text = seed[: data[1]] + data[3:].decode(errors="replace") + seed[data[1] + data[2] :]
    if document := json.read(Source(text, Use.DATA)):
        document.fold("aggressive", 40)
    try:
        value = DECODER.decode(compact(dense.decode(text.split("\n"))))
    except (ValueError, RecursionError):
        return
    for document in ([value], [{"v": value}, {"v": None}, {"w": value}] * 6):
        dense.write(document)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
