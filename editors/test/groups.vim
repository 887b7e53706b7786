" Prints, for each line of the buffer, its fold level and the syntax groups on it.

function! s:Groups(row) abort
  let l:stacks = map(range(1, max([1, col([a:row, '$']) - 1])), {_, column -> synstack(a:row, column)})
  return uniq(sort(map(flatten(l:stacks), {_, id -> synIDattr(id, 'name')})))
endfunction

call writefile(map(range(1, line('$')), {_, row -> join(['fold' . foldlevel(row)] + s:Groups(row))}), 'groups.txt')
quitall!
