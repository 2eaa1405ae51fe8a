#include "install/indexes.h"

#include "base/embedded.h"
#include "base/name_lists.h"
#include "base/tsv.h"

Str version_local_part(Str version)
{
    Str release;
    Str local;
    return str_cut(version, S("+"), &release, &local) ? local : (Str){0};
}

static bool find_row(Arena *arena, const char *column, Str word, Str system, TorchIndex *index)
{
    for (Tsv table = tsv_open(embedded_text("kb/indexes.tsv")); tsv_next(&table);) {
        if (!name_fits_any(tsv_cell(&table, column), word) ||
            !str_has_word(tsv_cell(&table, "systems"), system))
            continue;
        *index = (TorchIndex){str_replace(arena, tsv_cell(&table, "url"), S("{local}"), word),
                              tsv_cell(&table, "pythons"), tsv_cell(&table, "size"),
                              tsv_cell(&table, "note")};
        return true;
    }
    return false;
}

TorchIndex index_for_target(Arena *arena, Str gfx, Str system)
{
    TorchIndex index = {0};
    find_row(arena, "targets", gfx, system, &index);
    return index;
}

bool index_of_version(Arena *arena, Str version, Str system, TorchIndex *index)
{
    return find_row(arena, "builds", version_local_part(version), system, index);
}

const char *index_shown(Arena *arena, Str url)
{
    Str scheme;
    Str rest;
    str_cut(url, S("://"), &scheme, &rest);
    size_t at = str_find_last(str_slice(rest, 0, str_find_char(rest, '/')), '@');
    if (at == STR_NOT_FOUND)
        return str_cstr(arena, url);
    return str_format(arena, "%.*s://****%.*s", STR_ARG(scheme), STR_ARG(str_drop(rest, at))).ptr;
}
