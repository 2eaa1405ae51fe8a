#include "probe/survey.h"

#include "base/path.h"
#include "install/record.h"
#include "probe/app.h"
#include "probe/backend.h"
#include "probe/code.h"
#include "probe/install_state.h"
#include "probe/machine.h"
#include "probe/miopen.h"
#include "probe/torch.h"
#include "probe/variables.h"

/* `runner` differs from `host` in that a child may get its variables. */
static void survey_found_app(const Host *host, const Host *runner, SurveyOptions options,
                             const PythonEnv *python, Facts *facts)
{
    probe_torch(host, python, facts);
    probe_packages(host, python, facts);
    probe_install_state(host, python, facts);
    if (options.import_torch)
        probe_torch_import(runner, facts);
    probe_backend(host, facts);
    if (backend_needs_rocm(facts))
        probe_miopen(host, probe_rocm(host, python, facts), facts);
    probe_variables(host, facts);
    if (options.scan_code)
        probe_code(host, facts);
    record_compare(host, facts);
}

void survey_app(const Host *host, SurveyOptions options, const PythonEnv *python, Facts *facts)
{
    survey_found_app(host, host, options, python, facts);
}

/* A script that lies apart from its application still names its venv or its program. */
static bool probe_app_of_script(const Host *host, Str path, const Script *script, Facts *facts,
                                PythonEnv *python, Error *error)
{
    Str named = script->environment;
    if (named.len == 0 && script->command.len != 0 && path_has_separator(script->command.items[0]))
        named = script->command.items[0];
    return probe_app(host, path, facts, python, NULL) ||
           (named.len != 0 && probe_app(host, path_join(host->arena, path_parent(path), named),
                                        facts, python, NULL)) ||
           probe_app(host, S(""), facts, python, error);
}

bool survey_run(const Host *host, SurveyOptions options, Facts *facts, Error *error)
{
    StartScript named = {0};
    if (!python_is_interpreter_name(path_name(options.app)))
        named = start_script_load(host, options.app);
    const StartScript *start = options.script ? options.script : &named;
    Host seen = start_script_view(host, start), runner = start_script_safe_view(host, start);
    probe_machine(&runner, facts);
    start_script_describe(start, facts);
    /* A container brings its own ROCm and torch, which cannot be seen from here. */
    if (start->script.is_container) {
        facts_set_unknown(facts, "hip.library", 0, S("it is inside the container"));
        probe_variables(&seen, facts);
        return true;
    }
    PythonEnv python;
    if (named.script.language != SCRIPT_NONE
            ? !probe_app_of_script(&runner, options.app, &named.script, facts, &python, error)
            : !probe_app(&runner, options.app, facts, &python, error))
        return false;
    app_name_by_source(&runner, options.source_dir, facts);
    survey_found_app(&seen, &runner, options, &python, facts);
    return true;
}
