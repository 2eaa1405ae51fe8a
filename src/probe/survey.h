/* Every probe in its order: the machine, then APP, its ROCm, its MIOpen and the variables. */
#ifndef GFXVET_PROBE_SURVEY_H
#define GFXVET_PROBE_SURVEY_H

#include "facts/facts.h"
#include "probe/python_env.h"
#include "probe/start_script.h"

typedef struct {
    Str app;           /* as the user named it; empty for the active environment */
    Str source_dir;    /* of the script that APP's Python runs, if known */
    bool import_torch; /* confirm the files by importing torch in a child, which takes seconds */
    bool scan_code;    /* read which GPUs the libraries of APP were built for */
    const StartScript *script; /* whose variables count; if NULL, APP itself may be one */
} SurveyOptions;

/* Fails only when a named APP does not exist or is no application. */
MUST_USE bool survey_run(const Host *host, SurveyOptions options, Facts *facts, Error *error);

/* What follows once the machine and APP are known. */
void survey_app(const Host *host, SurveyOptions options, const PythonEnv *python, Facts *facts);

#endif
