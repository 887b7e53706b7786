if exists('b:did_ftplugin')
  finish
endif
let b:did_ftplugin = 1

" Wrapping a line or continuing a comment would change a value.
setlocal commentstring=#\ %s textwidth=0 formatoptions-=t formatoptions-=c formatoptions-=r formatoptions-=o
setlocal foldmethod=syntax foldlevel=2
let b:undo_ftplugin = 'setlocal commentstring< textwidth< formatoptions< foldmethod< foldlevel<'
