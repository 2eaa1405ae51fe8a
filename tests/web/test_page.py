"""The site in a real browser, opened from disk."""

import base64
import bz2
import functools
import gzip
import io
import lzma
import re
import subprocess
import tarfile
import threading
import zipfile
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import ROOT, SHARED, write
from support.browser import SITE, chromium, clipboard, paste

pytestmark = pytest.mark.slow

ON_DISK = SITE.as_uri()
SHARES = 6  # The cases are split, so that every core gets some.
DENIED = "Unable to open /dev/kfd read-write: Permission denied"
EXAMPLE = (ROOT / "examples/error.log").read_text()
UNKNOWN = (
    "Traceback (most recent call last):\n"
    '  File "/home/marguerite/app/main.py", line 3, in <module>\n'
    "KeyError: 'a portrait of marguerite'\n"
)


@pytest.fixture(scope="module")
def browser(rig):
    rig("browser")
    assert (SITE / "index.html").exists(), "make web"
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards requires that it logged no error and asked no other place."""
    contexts, faults = [], []

    def open_page(path="index.html", base=ON_DISK, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        own = (base, "blob:", "data:")
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.goto(f"{base}/{path}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def shown_causes(page):
    page.locator("#status", has_text=re.compile("^Read ")).wait_for()
    return page.locator("[data-cause]").evaluate_all("all => all.map(one => one.dataset.cause)")


def test_a_pasted_log_gets_its_cause_marked_lines_and_commands_to_copy(visit):
    page = visit()
    paste(page, EXAMPLE)
    assert shown_causes(page)[0] == "binary-lacks-target"
    assert "ROCm error: invalid device function" in page.locator("mark").all_inner_texts()
    assert page.locator("#lines > *").count() == len(EXAMPLE.splitlines())
    command = page.locator(".command", has_text="gfx1032").first
    command.get_by_role("button").click()
    command.get_by_text("Copied").wait_for()
    assert clipboard(page) == command.locator("pre").inner_text()


@pytest.mark.parametrize("share", range(SHARES))
def test_its_findings_are_the_commands_on_every_case(visit, gfxvet, share):
    logs = [*ROOT.glob("kb/causes/*/*.log"), *ROOT.glob("kb/healthy/*.log")]
    logs += [path for path in SHARED.glob("cases/*/*") if path.suffix not in (".md", ".tsv")]
    assert len(logs) > 200
    page = visit()
    ask = """async ([name, data]) => {
        const bytes = Uint8Array.from(atob(data), letter => letter.charCodeAt(0));
        const choices = {gpu: "", system: "", application: ""};
        const answer = await askEngine(new File([bytes], name), choices);
        return answer.report || answer;
    }"""
    for log in sorted(logs)[share::SHARES]:
        ours = page.evaluate(ask, [log.name, base64.b64encode(log.read_bytes()).decode()])
        assert {"format": 1, **ours} == gfxvet.json("explain", log.name, cwd=log.parent), log


def zipped(data):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("start.log", "Starting\n")
        archive.writestr("logs/größe.log", data)
    return out.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("run.log")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def test_a_file_in_any_form_gives_the_same_answer(visit, tool, tmp_path):
    data = f"Starting\n{DENIED}\n".encode()
    write(tmp_path / "run.log", data)
    forms = {
        "utf16.txt": data.decode().replace("\n", "\r\n").encode("utf-16"),
        "log.gz": gzip.compress(data),
        "log.xz": lzma.compress(data),
        "log.bz2": bz2.compress(data),
        "logs.zip": zipped(data),
        "logs.tar.gz": tarred(data),
    }
    for name in ("logs.tar.zst", "logs.7z"):
        subprocess.run([tool("bsdtar"), "-caf", name, "run.log"], cwd=tmp_path, check=True)
        forms[name] = (tmp_path / name).read_bytes()
    page = visit()
    for name, content in forms.items():
        page.set_input_files("#file", write(tmp_path / name, content))
        page.locator("#status", has_text=f"of {name}").or_(page.get_by_role("alert")).wait_for()
        assert page.locator("mark").all_inner_texts() == [DENIED], page.inner_text("#answer")


def test_a_dropped_file_is_read(visit):
    page = visit()
    drop = """text => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "run.log"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.evaluate(drop, DENIED)
    assert shown_causes(page)[0] == "kfd-permission"


def test_a_picture_an_empty_and_a_huge_file_are_refused_by_name(visit, tmp_path):
    page = visit()
    page.set_input_files("#file", write(tmp_path / "shot.png", b"\x89PNG\r\n\x1a\n" + bytes(50)))
    page.get_by_text("shot.png is a PNG image").wait_for()
    page.set_input_files("#file", write(tmp_path / "none.log", b""))
    page.get_by_text("none.log is empty").wait_for()
    with open(tmp_path / "huge.log", "wb") as huge:
        huge.truncate(201_000_000)
    page.set_input_files("#file", tmp_path / "huge.log")
    assert "huge.log has 201 MB, and this page takes 200 MB" in page.inner_text("#answer")


def test_the_page_answers_keys_while_it_reads_50_mb(visit):
    page = visit()
    status_while_reading = page.evaluate(
        """async last => {
            const clipboardData = new DataTransfer();
            const steps = "step done in 1.5 s, loss 0.25\\n".repeat(1.7e6);
            clipboardData.setData("text/plain", steps + last);
            const event = new ClipboardEvent("paste", {clipboardData, bubbles: true});
            document.getElementById("log").dispatchEvent(event);
            await new Promise(resolve => setTimeout(resolve));
            return document.getElementById("status").textContent;
        }""",
        DENIED,
    )
    assert status_while_reading.startswith("Reading")
    assert shown_causes(page)[0] == "kfd-permission"
    assert page.get_attribute("mark", "data-number") == "1700001"
    assert page.input_value("#log") == "" and page.locator("#lines > *").count() < 100


def test_the_advice_follows_what_the_user_picks(visit):
    page = visit()
    paste(page, "RuntimeError: HIP error: invalid device function")
    shown_causes(page)
    assert "gfx1201" not in page.inner_text("#answer")
    page.select_option("#system", "windows")
    page.select_option("#application", "comfyui")
    page.fill("#gpu", "9070 xt")
    page.keyboard.press("Tab")
    page.locator("#context", has_text="gfx1201, Windows, ComfyUI").wait_for()
    assert "gfx1201" in page.inner_text("#answer") and "export " not in page.inner_text("#answer")


def test_a_wrong_gpu_name_keeps_the_answer_and_clear_forgets_the_picks(visit):
    page = visit()
    paste(page, DENIED)
    shown_causes(page)
    page.fill("#gpu", "banana")
    page.keyboard.press("Tab")
    page.locator("#gpu-problem", has_text="'banana' is not one AMD GPU").wait_for()
    assert shown_causes(page) == ["kfd-permission"]
    page.click("#clear")
    paste(page, DENIED)
    shown_causes(page)
    assert page.input_value("#gpu") == "" and page.is_hidden("#gpu-problem")


def test_a_second_paste_replaces_the_first(visit):
    page = visit()
    paste(page, EXAMPLE)
    shown_causes(page)
    paste(page, DENIED)
    page.get_by_text("Read 1 line of").wait_for()
    assert shown_causes(page) == ["kfd-permission"]


def test_a_download_is_a_link_and_the_logs_own_address_is_not(visit):
    page = visit()
    paste(
        page,
        "C:\\ComfyUI_windows_portable>.\\python_embeded\\python.exe -s ComfyUI\\main.py\n"
        "RuntimeError: Found no NVIDIA driver on your system. See https://example.com/driver",
    )
    shown_causes(page)
    assert page.locator("#answer a[href$='portable_amd.7z']").count() == 1
    assert page.locator("a[href*='example.com']").count() == 0
    assert page.get_by_text("Where do I enter a command?").is_visible()


def test_unexplained_lines_enter_the_report_only_as_edited(visit):
    page = visit()
    paste(page, UNKNOWN)
    assert shown_causes(page) == []
    assert "What to try next" in page.inner_text("#answer")
    assert page.get_by_text("Not guaranteed private").is_visible()
    assert "marguerite" in page.input_value("#unexplained")
    page.click("#copy-report")
    page.get_by_text("Copied").wait_for()
    assert "gfxvet" in clipboard(page) and "marguerite" not in clipboard(page)
    page.fill("#unexplained", "KeyError: ```")
    page.check("#include")
    assert page.text_content("#report").endswith("\n````\nKeyError: ```\n````\n")


def test_the_report_of_a_finding_is_redacted(visit):
    page = visit()
    paste(page, f"/data/marguerite/run.sh: {DENIED}\n{UNKNOWN}")
    shown_causes(page)
    report = page.text_content("#report")
    assert "kfd-permission" in report and "marguerite" not in report


def test_what_a_start_script_leaves_unknown_is_said(visit):
    page = visit()
    paste(page, "#!/bin/bash\nexport HIP_VISIBLE_DEVICES=$(pick)\npython main.py --listen\n")
    shown_causes(page)
    assert "Not checked: HIP_VISIBLE_DEVICES in line 2" in page.inner_text("#answer")


def test_a_logs_text_stays_text(visit):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    page = visit()
    paste(page, f"{DENIED} {markup}\nRuntimeError: {markup}")
    shown_causes(page)
    assert page.locator("main img, #answer script, #lines script").count() == 0
    assert markup in page.inner_text("mark")


def test_the_keyboard_reaches_a_copy_button(visit):
    page = visit()
    paste(page, DENIED)
    shown_causes(page)
    for _ in range(4):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_text("Copied").wait_for()
    assert "usermod" in clipboard(page)


def test_a_phone_shows_it_whole_in_light_and_dark(visit):
    backgrounds = set()
    for scheme, path in (("light", "index.html"), ("dark", "causes/binary-lacks-target.html")):
        size = {"width": 360, "height": 700}
        page = visit(path, viewport=size, color_scheme=scheme, is_mobile=True, has_touch=True)
        if path == "index.html":
            page.tap("#example")
            shown_causes(page)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360
        backgrounds.add(page.evaluate("() => getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_a_server_sees_nothing_of_the_log(visit):
    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    asked = []
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=SITE))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    page = visit(base=f"http://127.0.0.1:{server.server_port}")
    before = list(asked)
    paste(page, DENIED)
    assert shown_causes(page)[0] == "kfd-permission"
    server.shutdown()
    server.server_close()
    assert asked == before


def test_the_index_finds_a_cause_by_its_message(visit):
    page = visit("causes/index.html")
    page.keyboard.type("unable to open /dev/kfd read-write: permission")
    assert page.locator("#causes li:visible").count() < 4
    page.click("#causes li:visible a[href='kfd-permission.html']")
    page.locator(".command button").first.wait_for()
    assert "/dev/kfd" in page.title()


def test_a_messages_own_numbers_and_paths_count_neither_in_a_search_nor_in_a_title(visit):
    page = visit("causes/index.html")
    page.fill("#search", r"D:\my\run.py: HIP out of memory. Tried to allocate 512.00 MiB, alas")
    assert page.is_visible("a[href='vram-oom.html']")
    assert page.locator("#causes li:visible").count() < 5
    assert visit("causes/gpu-ring-timeout.html").title().startswith("amdgpu: ring ")


def test_every_cause_has_a_page_and_every_link_leads_to_one(gfxvet, browser):
    ids = {cause["cause"] for cause in gfxvet.json("explain", "--list")["causes"]}
    assert {page.stem for page in SITE.glob("causes/*.html")} == ids | {"index"}
    for page in SITE.rglob("*.html"):
        assert not re.search(r"\(if \w+\.\w+ ", page.read_text()), page.name
        for link in re.findall(r'(?:href|src)="([^":]+)"', page.read_text()):
            assert (page.parent / unescape(link)).exists(), (page.name, link)
