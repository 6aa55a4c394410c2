"""Generated material for real servers to serve. Each piece holds one fact that a test looks for."""

import json
import random
import subprocess

from tests.real import programs

WORDS = ["amber", "basket", "copper", "drawer", "elm", "flannel", "granite", "hinge", "ivory", "jug", "kettle", "linen"]
VOUCHER = "ZX-4471-KQ"
FOOTER_COLOUR = (200, 0, 0)


def sentence(number, length):
    return " ".join(random.Random(number).choices(WORDS, k=length))


def orders(count):
    rows = [{"id": number, "item": sentence(number, 4), "note": sentence(count + number, 8)} for number in range(count)]
    rows[count * 2 // 3]["note"] = f"refunded with voucher {VOUCHER}"
    return rows


def orders_json(count):
    return json.dumps({"orders": orders(count)}, indent=1)


def shop_page(count):
    products = [
        f"<section><h2>Product {number}</h2><p>{sentence(number, 120)}</p><button>Add {number}</button></section>"
        for number in range(count)
    ]
    redeem = f"<button onclick=\"document.title = 'Redeemed'\">Redeem voucher {VOUCHER}</button>"
    products.insert(count * 2 // 3, redeem)
    header = '<!doctype html><title>Shop</title><link rel="icon" href="data:,">'
    footer = f'<footer style="height: 100px; background: rgb{FOOTER_COLOUR}"></footer>'
    return "\n".join([header, *products, footer])


def repository_with_changes(folder, file_count):
    """Make a git repository in which every line of every file has an unstaged change."""

    def write(version):
        for number in range(file_count):
            lines = [f'LABEL_{line} = "{sentence(f"{version} {number} {line}", 5)}"\n' for line in range(40)]
            if version == "new" and number == file_count * 2 // 3:
                lines[20] = f'REFUND_VOUCHER = "{VOUCHER}"\n'
            (folder / f"labels_{number:03}.py").write_text("".join(lines))

    git = [programs.git(), "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    folder.mkdir()
    write("old")
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "Add labels"]):
        subprocess.run([*git, *step], check=True)
    write("new")
    return folder
