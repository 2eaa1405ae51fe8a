/* What APP is: a Python environment, a native program, or a folder that holds one. */
#ifndef GFXVET_PROBE_APP_H
#define GFXVET_PROBE_APP_H

#include "facts/facts.h"
#include "probe/python_env.h"

/* Sets the app.* facts, and `*python` for a Python APP. An empty `app` means the active
 * environment, else the application in the current folder, else the Python on PATH. */
MUST_USE bool probe_app(const Host *host, Str app, Facts *facts, PythonEnv *python, Error *error);

/* The script's folder decides, since an environment may lie in no application, or in another. */
void app_name_by_source(const Host *host, Str source_dir, Facts *facts);

/* An embedded Python is started with -s. Without it, a torch that pip once put in the user's own
 * package folder would hide the embedded one. This gives `env` the same effect. */
void app_isolate_python(const Facts *facts, Environ *env);

#endif
