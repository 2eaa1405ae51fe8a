#include "judge/kb_apps.h"

#include "judge/rule.h"

static const char *const mark_names[MARK_COUNT] = {
    [MARK_LOG] = "log",         [MARK_HINT] = "hint",       [MARK_STARTS] = "starts",
    [MARK_VERSION] = "version", [MARK_INSTALL] = "install",
};

static const Str install_kinds = STR_INIT("venv portable container packaged source");

static bool check_choice(Str key, Str value, Str choices, Error *error)
{
    return !choices.len || str_has_word(choices, value) ||
           error_set(error, "\"%.*s\" takes one of: %.*s", STR_ARG(key), STR_ARG(choices));
}

static bool add_mark(Arena *arena, const Entry *entry, Mark mark, KbApp *app, Error *error)
{
    Pattern *pattern = pattern_new(arena, entry_pattern(arena, entry));
    if (entry->guard.len || !entry->lines.len)
        return error_set(error, "\"%s\" needs a pattern, and takes no condition", mark_names[mark]);
    if (mark == MARK_VERSION && !pattern_has_group(pattern, S("version")))
        return error_set(error, "\"version\" needs a capture (?<version>...)");
    if (mark == MARK_INSTALL)
        VEC_PUSH(arena, &app->install_kinds, entry->system);
    VEC_PUSH(arena, &app->patterns[mark], pattern);
    return mark != MARK_INSTALL || check_choice(entry->key, entry->system, install_kinds, error);
}

static bool add_entry(Arena *arena, const Facts *facts, const Entry *entry, KbApp *app,
                      Error *error)
{
    const struct {
        const char *key;
        Str *value;
        Str choices;
    } plain[] = {
        {"name", &app->title}, {"kind", &app->kind, S("python native")},
        {"like", &app->like},  {"makes", &app->makes, S("images text")},
        {"runs", &app->runs},  {"install", &app->install, install_kinds},
    };
    for (size_t i = 0; i < COUNT_OF(plain) && !entry->system.len; i++) {
        if (str_is(entry->key, plain[i].key)) {
            *plain[i].value = entry_text(arena, entry);
            return check_choice(entry->key, *plain[i].value, plain[i].choices, error);
        }
    }
    for (Mark mark = 0; mark < MARK_COUNT; mark++) {
        if (str_is(entry->key, mark_names[mark]))
            return add_mark(arena, entry, mark, app, error);
    }
    if (str_has_word(S("file source-file program logs python libraries manager settings sets "
                       "miopen-kept-on miopen-off-in miopen-switch"),
                     entry->key))
        return true;
    if (str_is(entry->key, "next"))
        return variant_parse(arena, facts, entry, &app->next, error);
    return text_parse(arena, facts, entry, &app->texts, error);
}

bool kb_app_parse(Arena *arena, const Facts *facts, EntryList entries, KbApp *app, Error *error)
{
    for (size_t i = 0; i < entries.len; i++) {
        if (!add_entry(arena, facts, &entries.items[i], app, error))
            return error_wrap(error, "line %zu", entries.items[i].line_number);
    }
    return app->title.len || error_set(error, "it needs a \"name\"");
}

const KbApp *kb_find_app(const Kb *kb, Str id)
{
    for (size_t i = 0; i < kb->apps.len; i++) {
        if (str_eq(kb->apps.items[i].id, id))
            return &kb->apps.items[i];
    }
    return NULL;
}

Lineage kb_lineage(const Kb *kb, Str id)
{
    Lineage lineage = {0};
    for (const KbApp *app; lineage.len < APP_MAX_LINEAGE && (app = kb_find_app(kb, id));) {
        lineage.items[lineage.len++] = app;
        id = app->like;
    }
    return lineage;
}
