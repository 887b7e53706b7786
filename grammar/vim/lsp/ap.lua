---@type vim.lsp.Config
return { cmd = { "ap", "lsp" }, filetypes = { "ap" }, root_markers = { { ".git", ".ap" } } }
