#include "probe/app.h"

#include "base/path.h"
#include "base/shell.h"
#include "os/system.h"
#include "os/tree.h"
#include "probe/app_marks.h"
#include "probe/build_options.h"

enum { ASK_TIMEOUT_MS = 10000 };

typedef struct {
    const Host *host;
    PythonEnv python;
    Str dir, program;
    AppFileList known;
    Str name;
    bool is_native, is_named;
} App;

static Str find_on_path(const Host *host, Str name)
{
    StrList dirs = host_path_list(host, "PATH");
    bool lacks_ending = host->is_windows && !str_ends_nocase(name, S(".exe"));
    Str file = lacks_ending ? str_concat(host->arena, name, S(".exe")) : name;
    for (size_t i = 0; i < dirs.len; i++) {
        Str path = path_join(host->arena, dirs.items[i], file);
        /* WindowsApps holds a stub that only opens the Store. */
        if (host_is_file(host, path) && !str_contains(path, S("\\WindowsApps\\")))
            return os_absolute_path(host->arena, path);
    }
    return (Str){0};
}

/* A shim of pyenv, asdf or mise is a script that chooses the interpreter when it runs. */
static void use_interpreter(App *app, Str python)
{
    const Host *host = app->host;
    OsCapture answer;
    if (str_is(path_name(path_parent(python)), "shims") &&
        host_run(host, STR_LIST(python, S("-S"), S("-c"), S("import sys; print(sys.executable)")),
                 ASK_TIMEOUT_MS, &answer, NULL) &&
        host_is_file(host, str_trim(answer.output)))
        python = str_trim(answer.output);
    app->python = python_env_of_interpreter(host, python);
}

static bool use_active_env(App *app)
{
    const Host *host = app->host;
    for (Str names = S("VIRTUAL_ENV CONDA_PREFIX"), name; str_next_word(&names, &name);) {
        Str dir = host_variable(host, str_cstr(host->arena, name));
        if (dir.len != 0 && python_env_of_dir(host, dir, &app->python))
            return true;
    }
    return false;
}

static void use_python_on_path(App *app)
{
    Str python = find_on_path(app->host, S("python"));
    if (python.len == 0)
        python = find_on_path(app->host, S("python3"));
    if (python.len != 0)
        use_interpreter(app, python);
}

static bool has_torch(const Host *host, const PythonEnv *python)
{
    for (size_t i = 0; i < python->search_dirs.len; i++)
        if (host_glob(host, python->search_dirs.items[i], S("torch")).len != 0)
            return true;
    return false;
}

static bool use_env_inside(App *app, Str dir)
{
    return app_python_in(app->host, app->known, dir, &app->python);
}

static bool is_application(const App *app, Str dir)
{
    return app_marked_in(app->host, app->known, dir).len != 0;
}

/* An environment of any name among the folders of `parent`, if only one of them has torch. */
static bool use_only_env_with_torch(App *app, Str parent)
{
    StrList configs = host_glob(app->host, parent, S("*/pyvenv.cfg"));
    PythonEnv chosen = {0}, each;
    size_t count = 0;
    for (size_t i = 0; i < configs.len; i++) {
        if (python_env_of_dir(app->host, path_parent(configs.items[i]), &each) &&
            has_torch(app->host, &each)) {
            chosen = each;
            count++;
        }
    }
    if (count == 1)
        app->python = chosen;
    return count == 1;
}

/* Many guides make the venv first and clone the application next to it. Beside a folder of loose
 * scripts, only torch shows that an environment has to do with them. */
static bool use_env_nearby(App *app, Str dir)
{
    const Host *host = app->host;
    Str parent = path_parent(dir);
    bool is_known = is_application(app, dir);
    if (use_only_env_with_torch(app, dir))
        return true;
    for (Str names = S("venv .venv env"), name; str_next_word(&names, &name);) {
        PythonEnv env;
        if (python_env_of_dir(host, path_join(host->arena, parent, name), &env) &&
            (is_known || has_torch(host, &env))) {
            app->python = env;
            return true;
        }
    }
    return is_known && use_only_env_with_torch(app, parent);
}

/* An application whose settings name the folder with its Python. With `dir`, only one whose program
 * lies there. */
static bool use_data_dir(App *app, Str dir)
{
    for (size_t i = 0; i < app->known.len; i++) {
        const AppFile *file = &app->known.items[i];
        Str data = app_data_dir(app->host, file);
        if (data.len != 0 &&
            (dir.len == 0 || str_eq(app_marked_in(app->host, app->known, dir), file->id)) &&
            use_env_inside(app, data)) {
            app->dir = data;
            return true;
        }
    }
    return false;
}

static bool use_build_inside(App *app, Str dir)
{
    const Host *host = app->host;
    Str places = S(". bin bin/Release build/bin build*/bin build*/bin/Release");
    for (Str place; !app->is_native && str_next_word(&places, &place);) {
        StrList folders = str_is(place, ".") ? STR_LIST(dir) : host_glob(host, dir, place);
        for (size_t i = 0; !app->is_native && i < folders.len; i++) {
            app->is_native =
                app_program_in(host, app->known, folders.items[i], &app->program) ||
                app_first_match(host, folders.items[i], S("libggml*.so* ggml*.dll")).len != 0;
            if (app->is_native)
                app->dir = folders.items[i];
        }
    }
    return app->is_native;
}

static bool use_folder(App *app, Str dir)
{
    const Host *host = app->host;
    if (python_env_of_dir(host, dir, &app->python) || use_data_dir(app, dir))
        return true;
    app->dir = dir;
    /* A llama.cpp checkout often has a venv too, but only for converting models. */
    if (use_build_inside(app, dir) || use_env_inside(app, dir))
        return true;
    if (app_first_match(host, dir, S("*.py")).len == 0 && !is_application(app, dir))
        return false;
    if (!use_active_env(app) && !use_env_nearby(app, dir))
        use_python_on_path(app);
    return true;
}

static bool use_file(App *app, Str path)
{
    Str head = app_read_head(app->host, path);
    Str interpreter = {0};
    if (str_take_prefix(&head, S("#!")))
        str_next_word(&head, &interpreter);
    if (python_is_interpreter_name(path_name(path))) {
        use_interpreter(app, path);
    } else if (python_is_interpreter_name(path_name(interpreter))) {
        use_interpreter(app, interpreter);
    } else if (interpreter.len == 0 && app_head_is_binary(head)) {
        /* pip's launchers for Windows, such as vllm.exe, are programs that start the venv. */
        if (str_eq_nocase(path_name(path_parent(path)), S("Scripts")) &&
            python_env_of_dir(app->host, path_parent(path_parent(path)), &app->python))
            return true;
        if (use_data_dir(app, path_parent(path)))
            return true;
        app->is_native = true;
        app->program = path;
        app->dir = path_parent(host_real_path(app->host, path));
    } else {
        Str ending = str_lower(app->host->arena, str_drop(path, str_find_last(path, '.')));
        bool is_script = interpreter.len != 0 || str_has_word(S(".py .sh .bat .cmd .ps1"), ending);
        return is_script && use_folder(app, path_parent(path));
    }
    return true;
}

static bool use_named(App *app, Str named, Error *error)
{
    const Host *host = app->host;
    Str path = os_absolute_path(host->arena, named);
    if (!path_has_separator(named) && !host_exists(host, path) &&
        find_on_path(host, named).len != 0)
        path = find_on_path(host, named);
    OsStat status;
    app->is_named = true;
    if (!host_stat(host, path, &status, error))
        return error_wrap(error, "APP");
    if (status.kind == OS_KIND_DIR ? use_folder(app, path) : use_file(app, path))
        return true;
    return error_set(error,
                     "%.*s is not an APP: name a Python interpreter, a venv or conda environment, "
                     "an application's folder or a program",
                     STR_ARG(named));
}

static void use_default(App *app)
{
    const Host *host = app->host;
    Str here = os_current_dir(host->arena);
    bool is_app_folder = host->sysroot.len == 0 && is_application(app, here);
    app->is_named = use_active_env(app) ||
                    (is_app_folder && (use_env_inside(app, here) || use_env_nearby(app, here)));
    if (is_app_folder)
        app->dir = here;
    if (app->is_named)
        return;
    use_python_on_path(app);
    if (!is_app_folder && !has_torch(host, &app->python))
        use_data_dir(app, (Str){0});
}

static Str folder_app_name(const App *app, Str dir)
{
    for (size_t i = 0; i < app->known.len && dir.len != 0; i++) {
        if (str_eq_nocase(dir, app_data_dir(app->host, &app->known.items[i])))
            return apps_family(app->host->arena, app->known, app->known.items[i].id);
    }
    return app_marked_in(app->host, app->known, dir);
}

/* An environment named by itself usually lies inside its application. */
static void recognise(App *app)
{
    if (app->is_native) {
        app->name = app_of_program(app->host->arena, app->known, app->program);
        return;
    }
    Str around = path_parent(app->python.prefix);
    if (app->dir.len == 0 && app->python.prefix.len != 0 && folder_app_name(app, around).len != 0)
        app->dir = around;
    app->name = folder_app_name(app, app->dir);
}

static void set_python_facts(const App *app, Facts *facts)
{
    const PythonEnv *env = &app->python;
    facts_set(facts, "app.kind", 0, S("python"), env->prefix);
    facts_set(facts, "app.prefix", 0, env->prefix, S(""));
    facts_set(facts, "app.environment", 0, str_from(env->kind), env->prefix);
    facts_set(facts, "app.installer", 0, str_from(env->installer), env->prefix);
    facts_set_or_absent(facts, "app.python", 0, env->python, env->prefix);
    facts_set_or_absent(facts, "app.site_packages", 0, env->site_packages, env->prefix);
    if (env->version.len != 0)
        facts_set(facts, "app.python_version", 0, env->version, env->prefix);
    /* Without -s, pip takes a torch in the user's own package folder for the embedded one's. */
    StrList command = str_is(str_from(env->kind), "embedded") ? STR_LIST(env->python, S("-s"))
                                                              : STR_LIST(env->python);
    if (env->python.len != 0)
        facts_set(facts, "app.python_command", 0,
                  shell_command(facts->arena, facts_shell(facts), command), S(""));
}

bool probe_app(const Host *host, Str named, Facts *facts, PythonEnv *python, Error *error)
{
    App app = {.host = host, .known = apps_load(host->arena)};
    if (named.len == 0)
        use_default(&app);
    else if (!use_named(&app, named, error))
        return false;
    recognise(&app);
    facts_set_bool(facts, "app.named", 0, app.is_named, S(""));
    Str argument = named.len != 0 ? shell_quote(facts->arena, facts_shell(facts), named) : named;
    facts_set_or_absent(facts, "app.argument_command", 0, argument, S(""));
    facts_set_or_absent(facts, "app.name", 0, app.name, app.dir);
    facts_set_or_absent(facts, "app.dir", 0, app.dir, S(""));
    facts_set_or_absent(facts, "app.program", 0, app.program, app.dir);
    if (app.is_native)
        probe_build_options(host, app.dir, facts);
    if (app.is_native)
        facts_set(facts, "app.kind", 0, S("native"), app.dir);
    else if (app.python.prefix.len != 0)
        set_python_facts(&app, facts);
    else
        facts_set_absent(facts, "app.kind", 0, S("PATH"));
    *python = app.python;
    return true;
}

void app_name_by_source(const Host *host, Str source_dir, Facts *facts)
{
    if (source_dir.len == 0)
        return;
    Arena *arena = host->arena;
    AppFileList known = apps_load(arena);
    Str name = app_marked_in(host, known, source_dir);
    Str proof = apps_inherited(arena, known, name, "source-file");
    if (proof.len != 0 && app_first_match(host, source_dir, proof).len == 0)
        name = (Str){0};
    Str around = facts_text(facts, "app.name", 0);
    bool is_its_own = str_eq(apps_family(arena, known, name), apps_family(arena, known, around));
    if (name.len == 0) /* Trainers keep their scripts in subfolders. */
        is_its_own = apps_inherited(arena, known, around, "source-file").len == 0 &&
                     path_is_under(host_real_path(host, source_dir),
                                   host_real_path(host, facts_text(facts, "app.dir", 0)));
    if (around.len != 0 && is_its_own)
        return;
    facts_set_or_absent(facts, "app.name", 0, name, source_dir);
    if (name.len != 0)
        facts_set(facts, "app.dir", 0, source_dir, S(""));
}

void app_isolate_python(const Facts *facts, Environ *env)
{
    if (facts_is(facts, "app.environment", 0, "embedded"))
        environ_set(facts->arena, env, S("PYTHONNOUSERSITE"), S("1"));
}
