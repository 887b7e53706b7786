-- Sets Neovim up as docs/editors.md says, then mends and applies a.ap as a user would.

vim.opt.runtimepath:append(vim.env.GRAMMAR .. "/vim")
vim.cmd.runtime({ "ftdetect/ap.vim", bang = true })
vim.lsp.enable("ap")
vim.cmd.edit("a.ap")

---@param code string
---@return vim.Diagnostic
local function await_diagnostic(code)
  local function has_come()
    return vim.tbl_get(vim.diagnostic.get(0), 1, "code") == code
  end
  assert(vim.wait(30000, has_come), "no " .. code .. " in " .. vim.inspect(vim.diagnostic.get(0)))
  return vim.diagnostic.get(0)[1]
end

---@param title string
---@param has_worked fun(): boolean
local function act(title, has_worked)
  local function is_wanted(action)
    return vim.startswith(action.title, title)
  end
  vim.lsp.buf.code_action({ apply = true, filter = is_wanted })
  assert(vim.wait(30000, has_worked), title)
end

local missing = await_diagnostic("snippet-not-found")
vim.api.nvim_win_set_cursor(0, { missing.lnum + 1, 0 })
assert(missing.end_col == #vim.api.nvim_get_current_line(), "the range ends with the line, in bytes")
act("Take the nearest", function()
  return vim.api.nvim_get_current_line() == "    job.kill()"
end)

local position = vim.lsp.util.make_position_params(0, "utf-16")
for method, wanted in pairs({ hover = "+    job.end", definition = "jobs.py", documentSymbol = "REPLACE job.kill" }) do
  local answer = vim.inspect(vim.lsp.buf_request_sync(0, "textDocument/" .. method, position, 30000))
  assert(answer:find(wanted, 1, true), answer)
end

local patch = vim.api.nvim_get_current_buf()
vim.cmd.edit(vim.fn.fnameescape("src/my jobs.py"))
vim.api.nvim_buf_set_lines(0, -1, -1, true, { "    job.kill()" })
vim.cmd.buffer(patch)
await_diagnostic("ambiguous")
vim.cmd.bdelete({ "jobs.py", bang = true })

act("Apply this edit", function()
  return await_diagnostic("applied-already") ~= nil
end)

vim.treesitter.language.add("ap", { path = vim.env.GRAMMAR .. "/tree-sitter/ap.so" })
local injections = table.concat(vim.fn.readfile(vim.env.GRAMMAR .. "/tree-sitter/queries/injections.scm"), "\n")
vim.treesitter.query.set("ap", "injections", injections)
local parser = vim.treesitter.get_string_parser(
  "1a2b3c4d FILE\na.lua\n1a2b3c4d REPLACE\n1a2b3c4d snippet\nreturn 1\n1a2b3c4d content\nreturn 2\n",
  "ap"
)
parser:parse(true)
assert(#parser:children().lua:trees() == 2, "each value is parsed in its file's language")
