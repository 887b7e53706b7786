---Keeps each file open in the server for as long as it has unsaved changes.
---Attaching to those buffers would do that too, but would make ap their formatter and their source of completions.
---@param client vim.lsp.Client
local function share_unsaved_files(client)
  ---The version that the server has, by buffer.
  ---@type table<integer, integer>
  local shared = {}

  ---@param buffer integer
  ---@param is_closing boolean?
  local function share(buffer, is_closing)
    local options = vim.bo[buffer]
    if options.buftype ~= "" or options.filetype == "ap" or vim.api.nvim_buf_get_name(buffer) == "" then
      return
    end
    local document = { uri = vim.uri_from_bufnr(buffer), version = vim.b[buffer].changedtick }
    if is_closing or not options.modified then
      if shared[buffer] then
        client:notify("textDocument/didClose", { textDocument = document })
      end
      shared[buffer] = nil
      return
    end
    local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n") .. "\n"
    if not shared[buffer] then
      local item = vim.tbl_extend("error", document, { languageId = options.filetype, text = text })
      client:notify("textDocument/didOpen", { textDocument = item })
    elseif shared[buffer] ~= document.version then
      client:notify("textDocument/didChange", { textDocument = document, contentChanges = { { text = text } } })
    end
    shared[buffer] = document.version
  end

  local function share_all()
    vim.iter(vim.api.nvim_list_bufs()):filter(vim.api.nvim_buf_is_loaded):each(share)
  end

  share_all()
  -- Only the current buffer reports its changes, so all are looked at whenever the user moves on.
  vim.api.nvim_create_autocmd({ "TextChanged", "InsertLeave", "BufEnter", "BufWritePost", "BufUnload" }, {
    callback = function(event)
      if client:is_stopped() then
        return true
      elseif event.event == "BufUnload" then
        share(event.buf, true)
      else
        share_all()
      end
    end,
  })
end

---@type vim.lsp.Config
return {
  cmd = { "ap", "lsp" },
  filetypes = { "ap" },
  root_markers = { { ".git", ".ap" } },
  on_init = share_unsaved_files,
}
