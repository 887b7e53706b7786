/* The Unix programs that the tests name in checks and commands, chosen by the name of this one.
 * On Windows they come with git, but those builds need MSYS. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <fcntl.h>
#include <io.h>
#include <windows.h>

static FILE *opened(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file) {
        perror(path);
        exit(2);
    }
    return file;
}

/* Prints the lines of the files that hold the text, and tells whether one did. */
static int print_lines(const char *text, char **paths, int is_quiet) {
    static char line[1 << 16];
    int is_found = 0;
    for (; *paths; paths++) {
        for (FILE *file = opened(*paths, "rb"); fgets(line, sizeof line, file);) {
            if (strstr(line, text)) {
                is_found = 1;
                fputs(is_quiet ? "" : line, stdout);
            }
        }
    }
    return is_found;
}

int main(int count, char **words) {
    char name[_MAX_FNAME];
    _splitpath(*words++, NULL, NULL, name, NULL);
    _setmode(_fileno(stdout), _O_BINARY);
    if (!strcmp(name, "true") || !strcmp(name, "false")) {
        return *name == 'f';
    } else if (!strcmp(name, "cat") && count > 1) {
        print_lines("", words, 0);
    } else if (!strcmp(name, "grep") && count > 2) {
        int is_quiet = !strcmp(*words, "-q");
        return !print_lines(words[is_quiet], words + is_quiet + 1, is_quiet);
    } else if (!strcmp(name, "touch") && count == 2) {
        fclose(opened(*words, "ab"));
    } else if (!strcmp(name, "rm") && count == 2) {
        return remove(*words) != 0;
    } else if (!strcmp(name, "cp") && count == 3) {
        return !CopyFileA(words[0], words[1], FALSE);
    } else if (!strcmp(name, "sleep") && count == 2) {
        Sleep(atof(*words) * 1000);
    } else {
        fprintf(stderr, "%s: windows/tools.c does not know these arguments\n", name);
        return 2;
    }
    return 0;
}
