/* Which interpreter or program a command line really runs. */
#ifndef GFXVET_LAUNCH_COMMAND_APP_H
#define GFXVET_LAUNCH_COMMAND_APP_H

#include "host/host.h"

typedef enum {
    COMMAND_MISSING,
    COMMAND_PYTHON,  /* an interpreter, or a script whose first line names one */
    COMMAND_NATIVE,  /* a program that does the work itself */
    COMMAND_WRAPPER, /* a shell, another script or a tool that starts something else */
} CommandKind;

/* A tool that only starts its arguments, as nice does, counts as what it starts. After env, which
 * changes variables, the kind is COMMAND_WRAPPER all the same. */
typedef struct {
    CommandKind kind;
    Str path;        /* of the interpreter, program or wrapper script; empty if a tool hides it */
    bool has_prefix; /* A tool such as nice starts it. */
    bool is_script;  /* `path` is a wrapper script */

    /* For an interpreter. */
    Str source_dir;                              /* of the script that it runs */
    bool skips_user_packages, skips_python_path; /* by -s, -E or -I */
    bool needs_no_torch;                         /* It runs a module such as pip. */
} CommandApp;

CommandApp command_app_find(const Host *host, StrList argv);

/* Changes `env` so that a survey finds the packages that the interpreter's options leave it. */
void command_app_isolate(Arena *arena, const CommandApp *command, Environ *env);

/* The start of a file that is no native program; else empty. */
Str command_script_text(Arena *arena, Str path);

#endif
