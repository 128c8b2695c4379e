from scripts.generated import DOCS, FILES

for name, generate in FILES.items():
    (DOCS / name).write_text(generate(), encoding="utf-8")
    print(f"docs/{name}")
