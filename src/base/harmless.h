/* The allow-list behind everything that is shared. A list of names to remove always misses one, so
 * only what is known to be harmless is kept: numbers, versions, and the words of
 * kb/harmless-words.txt and of the libraries' file and variable names in kb/. The rest becomes
 * <name>. It knows nothing of the user or the machine, so it serves for anybody's text. */
#ifndef GFXVET_BASE_HARMLESS_H
#define GFXVET_BASE_HARMLESS_H

#include "base/map.h"

typedef struct {
    Map terms; /* in lower case */
    Map names; /* those of the terms that are also names, and never stand alone */
    Map apps;  /* the ids of kb/apps, which stay only whole */
    Map prose; /* the words of the messages in kb/, as they are spelled there */
} Harmless;

Harmless harmless_load(Arena *arena);

bool harmless_is_term(const Harmless *harmless, Str letters);

/* For text that a person chose as a whole, such as a path or a variable's value:
 * /data/jo/rocm-7.2/lib gives /data/<name>/rocm-7.2/lib. */
Str harmless_value(Arena *arena, const Harmless *harmless, Str value);

/* For a message. It does the same to each path and each NAME=value in it, and to the words after
 * one that may belong to it. Other words stay. */
Str harmless_text(Arena *arena, const Harmless *harmless, Str text);

#endif
