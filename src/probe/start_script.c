#include "probe/start_script.h"

#include "base/path.h"
#include "probe/machine/visibility.h"
#include "probe/variables.h"
#include "text/decoder.h"
#include "text/kind.h"

enum { MOST_NOTES = 40 };

StartScript start_script_of_text(Arena *arena, Str path, Str bytes, const Environ *outer)
{
    if (file_kind(bytes).class != FILE_CLASS_TEXT)
        return (StartScript){0};
    Str text = text_decode(arena, bytes), name = path_name(path);
    return (StartScript){script_read(arena, script_language(name, text), text, outer), name};
}

StartScript start_script_load(const Host *host, Str path)
{
    enum { MOST_BYTES = 2 * SCRIPT_MAX_BYTES + 8, HEAD_BYTES = 512 };
    if (path.len == 0 || !host_is_file(host, path))
        return (StartScript){0};
    OsFile file = {0};
    Buf bytes = {.arena = host->arena};
    bool is_open = os_open(host_locate(host, path), OS_OPEN_READ, &file, NULL);
    /* Most files that are asked about are programs, of which the head is enough. */
    for (size_t size = HEAD_BYTES, got = 1; is_open && got != 0 && bytes.len < MOST_BYTES;
         size = SCRIPT_MAX_BYTES / 4) {
        if (!os_read(file, buf_reserve(&bytes, size), size, &got, NULL))
            break;
        bytes.len += got;
        if (file_kind(buf_str(&bytes)).class != FILE_CLASS_TEXT)
            break;
    }
    os_close(&file);
    return start_script_of_text(host->arena, path, buf_str(&bytes), &host->env);
}

static bool is_search_path(Str name)
{
    return str_has_word(S("PATH LD_LIBRARY_PATH ZLUDA"), name);
}

static Host view_of(const Host *host, const Script *script, bool is_for_running)
{
    Host view = *host;
    view.env = environ_copy(host->arena, &host->env);
    for (size_t i = 0; script->starts_afresh && i < host->env.variables.len; i++) {
        if (variable_is_listed(host->env.variables.items[i].name))
            environ_unset(&view.env, host->env.variables.items[i].name);
    }
    for (size_t i = 0; i < script->items.len; i++) {
        const ScriptItem *item = &script->items.items[i];
        bool is_path = is_search_path(item->name) && item->effect == SCRIPT_SETS;
        bool counts = is_for_running ? variable_is_mere_setting(item->name)
                                     : is_path || variable_is_listed(item->name);
        if (counts && item->effect == SCRIPT_SETS)
            environ_set(host->arena, &view.env, item->name, item->value);
        else if (counts && item->effect != SCRIPT_INERT)
            environ_unset(&view.env, item->name);
    }
    return view;
}

Host start_script_view(const Host *host, const StartScript *start)
{
    Host view = view_of(host, &start->script, false);
    view.may_run &= start->script.items.len == 0;
    return view;
}

Host start_script_safe_view(const Host *host, const StartScript *start)
{
    return view_of(host, &start->script, true);
}

static void add_note(Facts *facts, Str what, bool is_inert, Str reason)
{
    unsigned item = facts_items(facts, S("assignment"));
    if (item > MOST_NOTES)
        return;
    facts_set(facts, "assignment.place", item,
              item < MOST_NOTES ? what : S("the rest of the script"), S(""));
    if (is_inert && item < MOST_NOTES)
        facts_set_bool(facts, "assignment.acts", item, false, reason);
    else
        facts_set_unknown(facts, "assignment.acts", item, reason);
}

void start_script_describe(const StartScript *start, Facts *facts)
{
    const Script *script = &start->script;
    Arena *arena = facts->arena;
    if (script->language == SCRIPT_NONE)
        return;
    StrList names = {0};
    for (size_t i = 0; i < script->items.len; i++) {
        const ScriptItem *item = &script->items.items[i];
        if (item->name.len != 0 && !variable_is_listed(item->name))
            continue;
        if (item->effect == SCRIPT_SETS && names.len < FACTS_MAX_ITEMS)
            str_list_add_once(arena, &names, item->name);
        if (!item->reason)
            continue;
        Str place = start->name.len != 0 ? str_format(arena, "line %u of the script", item->line)
                                         : S("the command line");
        add_note(facts,
                 item->name.len != 0
                     ? str_format(arena, "%.*s in %s", STR_ARG(item->name), place.ptr)
                     : place,
                 item->effect == SCRIPT_INERT, str_from(item->reason));
    }
    if (start->name.len == 0)
        return;
    facts_set(facts, "script.name", 0, start->name, S(""));
    facts_set(facts, "script.language", 0, str_from(script_language_name(script->language)), S(""));
    facts_set_or_absent(facts, "script.variables", 0, str_list_join(arena, names, S(" ")), S(""));
    facts_set_bool(facts, "script.container", 0, script->is_container, S(""));
}

/* Returns whether the script sets one of the variables that the pattern names. */
static bool note_if_unjudged(const Host *view, Str pattern, bool is_judged, Facts *facts)
{
    bool is_set = false;
    for (size_t i = 0; i < view->env.variables.len; i++) {
        Variable variable = view->env.variables.items[i];
        if (!str_glob(pattern, variable.name))
            continue;
        is_set = true;
        if (!is_judged)
            add_note(facts,
                     str_format(view->arena, "whether %.*s suits the GPUs", STR_ARG(variable.name)),
                     false, S("they are not known without gfxvet explain's --here or --machine"));
    }
    return is_set;
}

void start_script_apply(const StartScript *start, Facts *facts)
{
    ScriptLanguage language = start->script.language;
    Host bare = {.arena = facts->arena};
    Host view = start_script_view(&bare, start);
    if (facts_text(facts, "system.os", 0).len == 0 && !start->script.is_container &&
        (language == SCRIPT_BATCH || language == SCRIPT_POWERSHELL))
        facts_set(facts, "system.os", 0, S("windows"), start->name);
    start_script_describe(start, facts);
    if (note_if_unjudged(&view, S("HSA_OVERRIDE_GFX_VERSION*"),
                         facts_text(facts, "gpu.gfx", 0).len != 0, facts))
        visibility_apply_overrides(&view.env, facts);
    if (note_if_unjudged(&view, S("*_VISIBLE_DEVICES"),
                         facts_int(facts, "system.usable_gpus", 0, -1) >= 0, facts))
        visibility_number(&view.env, (StrList){0}, facts);
    probe_variables(&view, facts);
}
