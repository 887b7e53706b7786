(header (keyword) @keyword.directive)
(end (keyword) @keyword.directive)
(file (keyword) @keyword.directive)
(edit (keyword) @keyword)
(field (keyword) @type)
(option (keyword) @type)

(id) @comment
(argument) @constant
(path) @string.special.path
[(comment) (disabled)] @comment
(unknown) @error
