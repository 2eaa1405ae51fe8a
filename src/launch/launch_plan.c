/* From a command line to the facts and the environment that it will run with. */
#include "base/path.h"
#include "launch/activation.h"
#include "launch/command_cpu.h"
#include "launch/command_devices.h"
#include "launch/launch.h"
#include "launch/profile.h"
#include "probe/survey.h"

static bool read_settings(Arena *arena, StrList lists, SettingList *settings, Error *error)
{
    for (size_t i = 0; i < lists.len; i++)
        if (!settings_parse(arena, lists.items[i], settings, error))
            return false;
    return true;
}

static bool survey(const Host *host, Launch *launch, Error *error)
{
    SurveyOptions options = {
        .app = launch->app, .source_dir = launch->command.source_dir, .scan_code = true};
    launch->facts = facts_new(host->arena);
    return survey_run(host, options, launch->facts, error);
}

/* A folder such as /usr/local/bin holds programs that have nothing to do with each other. */
static bool is_app_of_script(const Host *host, Str dir, const Facts *facts)
{
    return facts_text(facts, "torch.version", 0).len != 0 ||
           (facts_is(facts, "app.kind", 0, "native") &&
            !str_list_has(host_path_list(host, "PATH"), dir));
}

/* A start script usually lies in its application's folder, beside the environment that it
 * activates. Failing that, the active environment is the best guess. */
static bool survey_command(const Host *host, Launch *launch, Error *error)
{
    bool is_script = launch->command.is_script;
    launch->app = is_script ? path_parent(launch->command.path) : launch->command.path;
    if (launch->app.len != 0 && survey(host, launch, NULL) &&
        (!is_script || is_app_of_script(host, launch->app, launch->facts)))
        return true;
    launch->app = (Str){0};
    return survey(host, launch, error);
}

/* What the user assigns with --with is checked and planned around like a variable of their own. */
static Host as_command_sees_it(const Host *host, const CommandApp *command, SettingList settings)
{
    Host view = *host;
    view.env = environ_copy(host->arena, &host->env);
    for (size_t i = 0; i < settings.len; i++) {
        if (settings.items[i].summary.len != 0)
            continue;
        Variable variable = settings.items[i].variables.variables.items[0];
        if (!environ_find(&host->env, str_cstr(host->arena, variable.name)))
            environ_set(host->arena, &view.env, variable.name, variable.value);
    }
    command_app_isolate(host->arena, command, &view.env);
    return view;
}

/* Choosing GPUs changes which one the other facts are about, so they are read again. */
static bool plan_devices(const Host *host, DeviceLimits limits, Launch *launch, Error *error)
{
    env_plan_add_devices(&launch->plan, host, launch->facts, limits);
    if (launch->plan.variables.len == 0)
        return true;
    Host planned = *host;
    planned.env = environ_copy(host->arena, &host->env);
    env_plan_apply(host->arena, &launch->plan, &planned.env);
    return survey(&planned, launch, error);
}

/* Earlier releases did not look behind `bash start.sh` or `nice python`, and kept what they
 * measured under the active environment. */
static bool load_profile(const Host *host, const Launch *launch, Profile *profile, Error *error)
{
    if (!profile_load(host, launch->facts, profile, error))
        return false;
    bool is_behind = launch->choices.app.len == 0 && launch->app.len != 0 &&
                     (launch->command.kind == COMMAND_WRAPPER || launch->command.has_prefix);
    if (profile->path.len != 0 || !is_behind || !profile_any_exists(host))
        return true;
    Facts *active = facts_new(host->arena);
    Profile earlier;
    if (survey_run(host, (SurveyOptions){0}, active, NULL) &&
        profile_load(host, active, &earlier, NULL) && !earlier.is_exact)
        *profile = earlier;
    return true;
}

/* A profile that cannot be used costs only speed, so the command still runs. */
static void plan_profile(const Host *host, Launch *launch)
{
    Profile profile;
    Error error;
    if (!load_profile(host, launch, &profile, &error))
        cmd_note("ignoring the profile %s", error.message);
    else if (profile.change.len != 0 && profile.settings.len != 0)
        cmd_note("not applying the measured settings, since %.*s; measure again with "
                 "'gfxvet bench --keep', or delete %.*s",
                 STR_ARG(profile.change), STR_ARG(profile.path));
    else
        env_plan_add_settings(&launch->plan, host, launch->facts, profile.settings, PLAN_MEASURED,
                              str_concat(host->arena, S("measured here: "), profile.result));
}

static bool make_plan(Invocation *call, LaunchRequest request, Launch *launch, Error *error)
{
    const Host *host = &call->host;
    SettingList settings = {0};
    launch->app = request.choices.app;
    if (!read_settings(call->arena, request.choices.settings, &settings, error))
        return false;
    if (request.argv.len != 0)
        launch->command = command_app_find(host, request.argv);
    Host view = as_command_sees_it(host, &launch->command, settings);
    if (!launch->facts && !(launch->app.len != 0 ? survey(&view, launch, error)
                                                 : survey_command(&view, launch, error)))
        return false;
    DeviceLimits limits = {
        /* A Python that merely lies on PATH says nothing about what a wrapper will start. */
        .app_is_unknown = request.argv.len != 0 && facts_is_false(launch->facts, "app.named", 0),
        .command_chooses = command_chooses_devices(host->arena, request.argv, &launch->command),
    };
    if (!plan_devices(&view, limits, launch, error))
        return false;
    if (!limits.app_is_unknown)
        env_plan_add_libraries(&launch->plan, host, launch->facts);
    if (!request.skip_profile)
        plan_profile(host, launch);
    env_plan_add_settings(&launch->plan, host, launch->facts, settings, PLAN_UNMEASURED,
                          S("asked for, unmeasured"));
    return true;
}

bool launch_plan(Invocation *call, LaunchRequest request, Launch *launch)
{
    Error error;
    *launch = (Launch){.argv = request.argv,
                       .choices = request.choices,
                       .activates_app = request.activates_app,
                       .facts = request.facts};
    launch->choices.allow_cpu |= command_needs_no_gpu(call->arena, request.argv);
    if (!make_plan(call, request, launch, &error)) {
        cmd_fail(&error);
        return false;
    }
    launch->env = environ_copy(call->arena, &call->host.env);
    env_plan_apply(call->arena, &launch->plan, &launch->env);
    launch->hook = launch->plan.hook;
    launch->kb = kb_load(call->arena, launch->facts, (KbFileList){0});
    return true;
}

bool launch_prepare(Invocation *call, LaunchRequest request, Launch *launch)
{
    if (request.argv.len == 0) {
        *launch = (Launch){0};
        cmd_usage_error(call,
                        "name the command to run after '--', as in: gfxvet %s -- python main.py",
                        call->command->name);
        return false;
    }
    if (request.choices.app.len != 0)
        request.argv = activation_enter(&call->host, request.choices.app, request.argv);
    return launch_plan(call, request, launch) && launch_check(call, launch);
}

static void unset_yielding(Launch *launch, Str name)
{
    for (size_t i = 0; i < launch->plan.variables.len; i++) {
        const PlanVariable *variable = &launch->plan.variables.items[i];
        if (str_has_word(variable->yields_to, name))
            environ_unset(&launch->env, variable->name);
    }
}

void launch_force_settings(Invocation *call, Launch *launch, SettingList settings)
{
    Host host = call->host;
    EnvPlan plan = {0};
    host.env = launch->env;
    env_plan_add_settings(&plan, &host, launch->facts, settings, PLAN_UNMEASURED, (Str){0});
    for (size_t i = 0; i < plan.variables.len; i++) {
        plan.variables.items[i].own = NULL;
        unset_yielding(launch, plan.variables.items[i].name);
    }
    env_plan_apply(call->arena, &plan, &launch->env);
    if (plan.hook.len != 0)
        launch->hook = plan.hook;
}
