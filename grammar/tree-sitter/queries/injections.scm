(file
  (path) @injection.filename
  (edit (field (value) @injection.content)))
