"""Data written out in the many ways that people type it. Every comment holds `note` and a number."""

import json
import re


def note(random):
    return f"note{random.randrange(10**6)} ], }} \" '"


def as_saved(text, random):
    return random.choice(["", "", "\ufeff"]) + text.replace("\n", random.choice(["\n", "\r\n"]))


def quoted(value):
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda match: f"\\u{ord(match[0]):04x}", text)


def name(key, random):
    return key if key in tuple("abcd") and random.random() < 0.8 else quoted(key)


def bracketed(value, items, gap, last_comma):
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    body = ",".join(gap() + item + (gap() if index % 3 == 2 else "") for index, item in enumerate(items))
    return opening + body + (last_comma if body else "") + gap() + closing


def jsonc_text(document, random):
    plain_gaps = random.choice([[""], [" "], ["\n"], ["\n  ", "\n\t"], ["", " ", "\n", "\n\n  ", " \n"]])

    def gap():
        if random.random() < 0.8:
            return random.choice(plain_gaps)
        return random.choice([" // %s\n  ", "\n  // %s\n  ", " /* %s */ ", "/* %s\n */", "/* %s */\n"]) % note(random)

    def write(value):
        if isinstance(value, dict):
            items = [quoted(key) + random.choice([":", ": ", " :\n"]) + write(child) for key, child in value.items()]
        elif isinstance(value, list):
            items = map(write, value)
        else:
            return quoted(value)
        return bracketed(value, items, gap, random.choice(["", "", ","]))

    return as_saved(gap() + write(document) + gap(), random)


def hash_comment_or_not(random):
    """The end of a line, and perhaps some lines with no data below it."""
    return random.choice(["", "", "", "", " ", "\n", f" # {note(random)}", f"\n# {note(random)}"])


def toml_text(document, random):
    def inline(value):
        if isinstance(value, dict):
            items = [pair for key, child in value.items() for pair in pairs([key], child)]
            return bracketed(value, items, lambda: random.choice(["", " "]), "")
        if isinstance(value, list):
            gaps = ["", " ", "\n  ", " # ]\n"]
            return bracketed(value, map(inline, value), lambda: random.choice(gaps), random.choice(["", ","]))
        if value in ("x\n[a]\n", "two\nlines", "'\""):
            return random.choice(['"""\n%s"""', "'''\n%s'''"]) % value
        return quoted(value)

    def dotted(keys):
        return random.choice([".", " . "]).join(name(key, random) for key in keys)

    def pairs(keys, value):
        if isinstance(value, dict) and value and random.random() < 0.5:
            return [pair for key, child in value.items() for pair in pairs([*keys, key], child)]
        return [dotted(keys) + random.choice(["=", " = "]) + inline(value)]

    def sections(path, table):
        headed = [key for key, value in table.items() if isinstance(value, dict) and random.random() < 0.6]
        body = [pair for key, value in table.items() if key not in headed for pair in pairs([key], value)]
        has_header = path and (body or not headed or random.random() < 0.5)
        yield [f"[{dotted(path)}]", *body] if has_header else body
        for key in headed:
            yield from sections([*path, key], table[key])

    top, *rest = sections([], document)
    random.shuffle(rest)
    indent = random.choice(["", "  "])
    lines = [indent + line + hash_comment_or_not(random) for section in [top, *rest] for line in section]
    return as_saved("\n".join(lines) + random.choice(["", "\n"]), random)


def yaml_text(document, random):
    step, dash = random.choice([(2, 0), (2, 2), (4, 2), (3, 3)])

    def flow(value, column):
        if isinstance(value, dict):
            items = [f"{name(key, random)}: {flow(child, column)}" for key, child in value.items()]
        elif isinstance(value, list):
            items = [flow(child, column) for child in value]
        else:
            return quoted(value)
        below = "\n" + " " * (column + 1)
        gaps = random.choice([[""], [" "], [below, f" # {note(random)}{below}"]])
        return bracketed(value, items, lambda: random.choice(gaps), random.choice(["", ","]))

    def block(collection, column):
        in_list = isinstance(collection, list)
        members = enumerate(collection) if in_list else collection.items()
        return "\n".join(
            " " * column + ("-" if in_list else name(key, random) + ":") + after(child, column, in_list)
            for key, child in members
        )

    def after(value, column, in_list):
        if value in ("x\n[a]\n", "two\nlines"):
            lines = "".join(f"\n{' ' * column}  {line}" for line in value.splitlines())
            return (" |" if value.endswith("\n") else " |-") + lines + random.choice(["\n", "\n\n"])
        if not (value and isinstance(value, dict | list)) or random.random() < 0.3:
            return " " + flow(value, column) + hash_comment_or_not(random)
        if in_list and random.random() < 0.8:
            return " " + block(value, column + 2).lstrip()
        deeper = step if in_list or isinstance(value, dict) else dash
        opening = random.choice(["", "", " &unused"]) + hash_comment_or_not(random)
        return opening + "\n" + block(value, column + deeper)

    body = block(document, 0) if random.random() < 0.9 else flow(document, 0)
    start, end = random.choice(["", "---\n", f"# {note(random)}\n"]), random.choice(["", "\n", "\n...\n"])
    return as_saved(start + body + (end if body else ""), random)
