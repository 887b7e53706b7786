" vint: -ProhibitAutocmdWithNoGroup
autocmd BufNewFile,BufRead *.ap setfiletype ap
