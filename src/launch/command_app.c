#include "launch/command_app.h"

#include "base/name_lists.h"
#include "base/path.h"
#include "launch/python_command.h"
#include "os/tree.h"
#include "probe/python_env.h"

static Str bare_name(Arena *arena, Str path)
{
    Str name = str_lower(arena, path_name(path));
    str_take_suffix(&name, S(".exe"));
    return name;
}

#define SHELLS S("sh bash dash zsh fish cmd powershell pwsh")
#define PREFIX_TOOLS \
    S("env nice ionice nohup setsid time timeout taskset numactl stdbuf systemd-inhibit")
#define OTHER_TOOLS \
    S("py sudo uv uvx conda mamba micromamba pixi poetry pipx make docker podman distrobox " \
      "toolbox srun mpirun zluda")

static Str read_start(Arena *arena, Str path)
{
    enum { START_BYTES = 32 << 10 };
    char *bytes = ARENA_ARRAY(arena, char, START_BYTES);
    size_t got = 0;
    OsFile file = {0};
    if (os_is_file(path) && os_open(path, OS_OPEN_READ, &file, NULL) &&
        !os_read(file, bytes, START_BYTES, &got, NULL))
        got = 0;
    os_close(&file);
    return (Str){bytes, got};
}

/* pip writes a path that is long or holds spaces on the second line, for /bin/sh to start. */
static Str script_interpreter(const Host *host, Str start)
{
    Str line = {0};
    Str word = {0};
    Str rest;
    str_next_line(&start, &line);
    if (str_take_prefix(&start, S("'''exec' ")) && str_cut(start, S(" \"$0\""), &word, &rest))
        return str_unquote(word);
    if (!str_take_prefix(&line, S("#!")) || !str_next_word(&line, &word))
        return (Str){0};
    if (!str_is(path_name(word), "env"))
        return word;
    while (str_next_word(&line, &word) && str_starts(word, S("-"))) {
    }
    return os_find_program(host->arena, &host->env, word);
}

static bool is_native(Str start)
{
    return str_starts(start, S("\177ELF")) || str_starts(start, S("MZ"));
}

Str command_script_text(Arena *arena, Str path)
{
    Str start = read_start(arena, path);
    return is_native(start) ? (Str){0} : start;
}

/* -W and -X take the rest of their word as a value. */
static bool has_python_option(StrList interpreter, Str letters)
{
    for (size_t i = 1; i < interpreter.len; i++) {
        Str word = interpreter.items[i];
        if (!str_starts(word, S("-")) || str_starts(word, S("--")))
            continue;
        for (size_t j = 1; j < word.len && word.ptr[j] != 'W' && word.ptr[j] != 'X'; j++)
            if (str_find_char(letters, word.ptr[j]) != STR_NOT_FOUND)
                return true;
    }
    return false;
}

static CommandApp python_app(Arena *arena, Str path, StrList argv)
{
    PythonCommand line = python_command_split(arena, argv);
    Str module = {0};
    Str rest;
    if (line.program.len >= 2 && str_is(line.program.items[0], "-m"))
        str_cut(line.program.items[1], S("."), &module, &rest);
    Str script = line.program.len != 0 ? line.program.items[0] : S("");
    return (CommandApp){
        .kind = COMMAND_PYTHON,
        .path = path,
        .source_dir = os_is_file(script) ? path_parent(os_absolute_path(arena, script)) : S(""),
        .skips_user_packages = has_python_option(line.interpreter, S("sI")),
        .skips_python_path = has_python_option(line.interpreter, S("EI")),
        .needs_no_torch = name_is_listed("modules-without-torch", module),
    };
}

static CommandApp script_of_shell(Arena *arena, StrList argv)
{
    for (size_t i = 1; i < argv.len; i++)
        if (os_is_file(argv.items[i]))
            return (CommandApp){COMMAND_WRAPPER, os_absolute_path(arena, argv.items[i]),
                                .is_script = true};
    return (CommandApp){COMMAND_WRAPPER};
}

/* The first word that is a program; the tool's own options and numbers are none. */
static CommandApp behind_prefix(const Host *host, StrList argv, bool is_env)
{
    for (size_t i = 1; i < argv.len; i++) {
        Str word = argv.items[i];
        if (is_env && (str_starts(word, S("-")) || str_starts(word, S("PATH="))))
            break;
        CommandApp app = command_app_find(host, (StrList){argv.items + i, argv.len - i});
        if (app.kind == COMMAND_MISSING)
            continue;
        app.has_prefix = true;
        if (is_env && i > 1)
            app.kind = COMMAND_WRAPPER;
        return app;
    }
    return (CommandApp){COMMAND_WRAPPER};
}

CommandApp command_app_find(const Host *host, StrList argv)
{
    Arena *arena = host->arena;
    Str path = os_find_program(arena, &host->env, argv.items[0]);
    if (path.len == 0)
        return (CommandApp){COMMAND_MISSING};
    path = os_absolute_path(arena, path);
    Str name = bare_name(arena, path);
    if (str_has_word(SHELLS, name))
        return script_of_shell(arena, argv);
    if (str_has_word(PREFIX_TOOLS, name))
        return behind_prefix(host, argv, str_is(name, "env"));
    if (str_has_word(OTHER_TOOLS, name))
        return (CommandApp){COMMAND_WRAPPER};
    if (python_is_interpreter_name(name))
        return python_app(arena, path, argv);
    Str start = read_start(arena, path);
    if (is_native(start))
        return (CommandApp){COMMAND_NATIVE, path};
    Str interpreter = script_interpreter(host, start);
    if (python_is_interpreter_name(path_name(interpreter)) && os_is_file(interpreter))
        return (CommandApp){COMMAND_PYTHON, os_absolute_path(arena, interpreter),
                            .needs_no_torch = str_has_word(S("pip pip3"), name)};
    return (CommandApp){COMMAND_WRAPPER, path, .is_script = true};
}

void command_app_isolate(Arena *arena, const CommandApp *command, Environ *env)
{
    if (command->skips_user_packages)
        environ_set(arena, env, S("PYTHONNOUSERSITE"), S("1"));
    if (command->skips_python_path)
        environ_unset(env, S("PYTHONPATH"));
}
