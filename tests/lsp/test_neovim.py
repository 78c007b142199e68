"""The documented Neovim configuration, end to end in the real editor."""

import json
import re
import shutil

import pytest
from blog import ROOT, run_process
from generator_sites import skip_unless_ci

pytestmark = pytest.mark.slow

SESSION = """
local function wait_until(condition) assert(vim.wait(60000, condition, 20), "timeout") end
local report = {}
vim.cmd.edit("content/new.md")
wait_until(function() return #vim.diagnostic.get(0) == 1 end)
local diagnostic = vim.diagnostic.get(0)[1]
local line = vim.fn.getline(diagnostic.lnum + 1)
report.diagnostic = { diagnostic.code, line:sub(diagnostic.col + 1, diagnostic.end_col) }

vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
local client = vim.lsp.get_clients()[1]
local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
local completions = client:request_sync("textDocument/completion", position, 60000, 0).result
report.completion = completions.items[1].label
report.hover = client:request_sync("textDocument/hover", position, 60000, 0).result.contents.value

vim.ui.select = function(actions, _, choose) choose(actions[1]) end
vim.lsp.buf.code_action()
wait_until(function() return #vim.diagnostic.get(0) == 0 end)
report.is_modified = vim.bo.modified
vim.cmd.write()
vim.fn.writefile({ vim.json.encode(report) }, "report.json")
client:stop()
wait_until(function() return #vim.lsp.get_clients() == 0 end)
"""


def test_neovim_fixes_misfiled_post(blog, tmp_path):
    if not shutil.which("nvim"):
        skip_unless_ci("nvim is not installed")
    for number in range(6):
        blog.write_post(f"pot{number}.md", "Pottery", "陶芸🏺")
    file = blog.write_post("new.md", "Baking", "陶芸🏺")
    file.write_bytes(source := file.read_bytes().replace(b"\n", b"\r\n"))
    manual = (ROOT / "docs/language-server.md").read_text("utf-8")
    (tmp_path / "init.lua").write_text(re.search(r"```lua\n(.*?)```", manual, re.S)[1])
    (tmp_path / "session.lua").write_text(SESSION)

    arguments = ["--headless", "-n", "-i", "NONE", "-u", tmp_path / "init.lua"]
    run_process(["nvim", *arguments, "-l", tmp_path / "session.lua"], blog.root)

    report = json.loads((blog.root / "report.json").read_bytes())
    assert report.pop("hover").startswith("陶芸🏺: 7 published posts")
    assert report == {
        "diagnostic": ["mismatch", "陶芸🏺"],
        "completion": "Baking",
        "is_modified": True,
    }
    assert file.read_bytes() == source.replace("陶芸🏺".encode(), b"Baking")
