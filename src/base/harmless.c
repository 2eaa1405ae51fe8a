#include "base/harmless.h"

#include "base/buf.h"
#include "base/embedded.h"

#define WORDS_FILE "kb/harmless-words.txt"
#define MASK S("<name>")

enum { LONGEST_WORD = 48, FREE_LETTERS = 2, SHORTEST_HASH = 7, LONGEST_PART = 255 };

static bool is_one_of(char c, Str set)
{
    return str_find_char(set, c) != STR_NOT_FOUND;
}

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

static size_t letters_end(Str text, size_t at)
{
    while (at < text.len && char_is_alpha(text.ptr[at]))
        at++;
    return at;
}

/* Empty for a word too long to be listed. */
static Str lowered(char room[LONGEST_WORD], Str word)
{
    for (size_t i = 0; i < word.len && word.len <= LONGEST_WORD; i++)
        room[i] = char_lower(word.ptr[i]);
    return (Str){room, word.len <= LONGEST_WORD ? word.len : 0};
}

static bool has_separator(Str word)
{
    return str_contains(word, S("/")) || str_contains(word, S("\\"));
}

/* A file, a path or a variable, as opposed to a word of a sentence. */
static bool is_technical(Str word)
{
    for (size_t i = 0; i + 1 < word.len; i++)
        if (is_one_of(word.ptr[i], S("/_.=")) && char_is_alpha(word.ptr[i + 1]))
            return true;
    return false;
}

static void learn_word(Arena *arena, Harmless *harmless, Str word, bool is_term)
{
    char room[LONGEST_WORD];
    for (size_t start = 0, end; start < word.len; start = end + 1) {
        if (word.ptr[start] == '\\') /* a pattern's \b or \d */
            start = MIN_OF(start + 2, word.len);
        end = letters_end(word, start);
        Str letters = str_slice(word, start, end);
        if (letters.len != 0)
            map_entry(arena, &harmless->prose, letters)->value = arena;
        if (is_term && letters.len > FREE_LETTERS)
            map_entry(arena, &harmless->terms, lowered(room, letters))->value = arena;
        end -= end < word.len && word.ptr[end] == '\\' && end > start;
    }
}

/* Sources and sample logs are passed over, since they hold people's names. */
static void learn_file(Arena *arena, Harmless *harmless, const EmbeddedFile *file)
{
    if (!str_starts(file->path, S("kb/")) || str_contains(file->path, S("/hit-")) ||
        str_is(file->path, WORDS_FILE))
        return;
    Str id = file->path;
    if (str_take_prefix(&id, S("kb/apps/")) && str_take_suffix(&id, S(".txt")))
        map_entry(arena, &harmless->apps, id)->value = arena;
    bool is_all_terms = str_is(file->path, "kb/env.tsv");
    for (Str rest = file->text, line, word; str_next_line(&rest, &line);) {
        if (str_starts(line, S("#")) || str_starts(line, S("source")))
            continue;
        while (str_next_word(&line, &word))
            if (!str_contains(word, S("://")))
                learn_word(arena, harmless, word, is_all_terms || is_technical(word));
    }
}

/* `name` is in lower case. */
static void forget(Arena *arena, Harmless *harmless, Str name)
{
    map_entry(arena, &harmless->terms, name)->value = NULL;
    for (size_t i = 0; i < harmless->prose.entries.len; i++)
        if (str_eq_nocase(harmless->prose.entries.items[i].key, name))
            harmless->prose.entries.items[i].value = NULL;
}

Harmless harmless_load(Arena *arena)
{
    Harmless harmless = {0};
    for (size_t i = 0; i < embedded_files().len; i++)
        learn_file(arena, &harmless, &embedded_files().items[i]);
    for (Str rest = embedded_text(WORDS_FILE), line, word; str_next_line(&rest, &line);) {
        while (!str_starts(line, S("#")) && str_next_word(&line, &word)) {
            if (str_take_prefix(&word, S("!")))
                forget(arena, &harmless, word);
            else if (str_take_prefix(&word, S("?")))
                map_entry(arena, &harmless.names, word)->value = arena;
            else
                map_entry(arena, &harmless.terms, word)->value = arena;
        }
    }
    return harmless;
}

bool harmless_is_term(const Harmless *harmless, Str letters)
{
    char room[LONGEST_WORD];
    Str word = lowered(room, letters);
    return word.len != 0 && (map_get(&harmless->terms, word) ||
                             (str_take_prefix(&word, S("lib")) && word.len > FREE_LETTERS &&
                              map_get(&harmless->terms, word)));
}

/* As in TensileLibrary and libMIOpenCKGroupedConv: terms that each begin at a change of case. */
static bool is_made_of_terms(const Harmless *harmless, Str letters)
{
    bool reached[LONGEST_WORD + 1] = {true};
    if (letters.len > LONGEST_WORD)
        return false;
    for (size_t end = 1; end <= letters.len; end++) {
        bool is_joint =
            end == letters.len || (is_capital(letters.ptr[end]) &&
                                   (!is_capital(letters.ptr[end - 1]) ||
                                    (end + 1 < letters.len && !is_capital(letters.ptr[end + 1]))));
        for (size_t start = 0; is_joint && start < end && !reached[end]; start++) {
            /* Two short terms would spell a name in mixed case. */
            bool is_long_enough = end - start > FREE_LETTERS || letters.len > 4 * FREE_LETTERS ||
                                  end - start == letters.len;
            reached[end] = reached[start] && is_long_enough &&
                           harmless_is_term(harmless, str_slice(letters, start, end));
        }
    }
    return reached[letters.len];
}

/* The length of the commit hash that `text` begins with, as in a1b2c3d or git1a2b3c4; else 0. */
static size_t hash_length(Str text)
{
    size_t start = str_starts(text, S("git")) ? 3 : str_starts(text, S("g")) ? 1 : 0, end = start;
    while (end < text.len && is_one_of(text.ptr[end], S("0123456789abcdef")))
        end++;
    bool is_whole = end == text.len || !char_is_alpha(text.ptr[end]);
    return is_whole && end - start >= SHORTEST_HASH ? end : 0;
}

/* A version, or a MIOpen build such as 3_5_1 or a hipBLASLt one such as 100200-. */
static bool begins_with_version(Str part)
{
    size_t digits = 0;
    while (digits < part.len && char_is_digit(part.ptr[digits]))
        digits++;
    if (digits == 0 || digits + 1 >= part.len)
        return false;
    return (digits > 2 && part.ptr[digits] == '-') ||
           (is_one_of(part.ptr[digits], S("._-")) && char_is_digit(part.ptr[digits + 1]));
}

/* Such as ab123 or s1234567, as universities and employers give them. */
static bool is_login(Str part, size_t start, size_t letters)
{
    size_t end = start + letters;
    while (end < part.len && char_is_digit(part.ptr[end]))
        end++;
    return letters != 0 && end - start >= 5 && (start == 0 || !char_is_digit(part.ptr[start - 1]));
}

/* Short runs of letters and hashes pass only beside a term or a version. */
static bool is_harmless_part(const Harmless *harmless, Str part)
{
    if (map_get(&harmless->apps, part))
        return true;
    char room[LONGEST_WORD];
    uint64_t number;
    bool is_anchored = begins_with_version(part);
    size_t letter_count = 0;
    for (size_t at = 0; at < part.len;) {
        char c = part.ptr[at];
        if ((uint8_t)c >= 0x80 || part.len > LONGEST_PART)
            return false;
        size_t hash =
            at == 0 || !char_is_alnum(part.ptr[at - 1]) ? hash_length(str_drop(part, at)) : 0;
        Str run = str_slice(part, at, hash != 0 ? at + hash : letters_end(part, at));
        bool is_known = hash == 0 && run.len != 0 && is_made_of_terms(harmless, run);
        if (hash == 0 && !is_known && (run.len > FREE_LETTERS || is_login(part, at, run.len)))
            return false;
        is_anchored |= hash != 0 && str_starts(run, S("git"));
        is_anchored |= is_known && !map_get(&harmless->names, lowered(room, run));
        letter_count += letters_end(run, 0) != 0 || !str_to_u64(run, 10, &number) ? run.len : 0;
        at += MAX_OF(run.len, (size_t)1);
    }
    /* A drive, a number, or a piece of a PCI address such as 0a or 0x1f. */
    return is_anchored || letter_count == 0 || part.len == 1 ||
           (char_is_digit(part.ptr[0]) && part.len <= 6 && str_to_u64(part, 16, &number));
}

/* Keeps a harmless start and ending: rocm-jo.log gives rocm-<name>.log. */
static void add_masked(Buf *out, const Harmless *harmless, Str part)
{
    size_t dot = str_find_last(part, '.');
    Str ending = dot != STR_NOT_FOUND && dot != 0 ? str_drop(part, dot) : (Str){0};
    if (ending.len > 1 && !harmless_is_term(harmless, str_drop(ending, 1)))
        ending = (Str){0};
    size_t kept = 0;
    for (size_t i = FREE_LETTERS + 1; i + ending.len < MIN_OF(part.len, (size_t)LONGEST_PART); i++)
        if (is_one_of(part.ptr[i], S("-+_.")) && is_harmless_part(harmless, str_slice(part, 0, i)))
            kept = i + 1;
    buf_add(out, str_slice(part, 0, kept));
    Str so_far = buf_str(out);
    if (kept == 0 && (str_ends(so_far, S("<name> ")) || str_ends(so_far, S("<name>'"))))
        out->len--;
    else
        buf_add(out, MASK);
    buf_add(out, ending);
}

/* The length of the placeholder that an earlier pass left at the start of `text`; else 0. */
static size_t placeholder_length(Str text)
{
    size_t end = letters_end(text, 1);
    return str_starts(text, S("<")) && str_has_word(S("name user host id secret withheld text"),
                                                    str_slice(text, 1, end))
               ? end
               : 0;
}

static bool is_delimiter(char c)
{
    return char_is_space(c) || is_one_of(c, S("/\\:;,=\"'`()[]{}<>|@*?$%&#"));
}

static void add_value(Buf *out, const Harmless *harmless, Str value)
{
    for (size_t start = 0, end; start < value.len; start = end) {
        end = start + MAX_OF(placeholder_length(str_drop(value, start)), (size_t)1);
        bool is_part = !is_delimiter(value.ptr[start]);
        while (is_part && end < value.len && !is_delimiter(value.ptr[end]))
            end++;
        Str part = str_slice(value, start, end);
        if (!is_part || is_harmless_part(harmless, part))
            buf_add(out, part);
        else
            add_masked(out, harmless, part);
    }
}

Str harmless_value(Arena *arena, const Harmless *harmless, Str value)
{
    Buf out = {.arena = arena};
    add_value(&out, harmless, value);
    return buf_str(&out);
}

static bool is_prose(const Harmless *harmless, Str word)
{
    for (size_t start = 0, end; start < word.len; start = end + 1) {
        end = letters_end(word, start);
        Str letters = str_slice(word, start, end);
        if ((end < word.len && (uint8_t)word.ptr[end] >= 0x80) ||
            (letters.len <= FREE_LETTERS && is_login(word, start, letters.len)) ||
            (letters.len > 1 && !map_get(&harmless->prose, letters)))
            return false;
    }
    return true;
}

/* Where the value begins in NAME=value, for a name in capitals; else 0. */
static size_t value_start(Str word)
{
    size_t equals = str_find_char(word, '=');
    if (equals == STR_NOT_FOUND)
        return 0;
    size_t start = equals;
    while (start > 0 && (is_capital(word.ptr[start - 1]) || char_is_digit(word.ptr[start - 1]) ||
                         word.ptr[start - 1] == '_'))
        start--;
    return equals - start > 3 && !has_separator(str_slice(word, 0, equals)) ? equals + 1 : 0;
}

/* Not it/s, and/or, 3/20, GNU/Linux, or a frame of the kernel's stack: amdgpu_fini+0x1a/0x50. */
static bool is_path(const Harmless *harmless, Str word, bool follows_path)
{
    size_t slash = str_find_char(word, '/');
    bool is_pair = slash != STR_NOT_FOUND && slash != 0 && slash == str_find_last(word, '/') &&
                   char_is_alnum(word.ptr[slash - 1]) && !str_contains(word, S("\\"));
    bool is_frame = is_pair && str_glob(S("*+0x*/0x*"), word);
    return has_separator(word) && !str_is(word, "GNU/Linux") &&
           (follows_path || !is_pair || !(is_frame || is_prose(harmless, word)));
}

/* A model, a picture or a log that is named without its folder. */
static bool is_own_file(Str word)
{
    size_t dot = str_find_last(word, '.');
    return dot != STR_NOT_FOUND &&
           str_has_word(S("gguf safetensors ckpt pt onnx png jpg log"),
                        str_slice(word, dot + 1, letters_end(word, dot + 1)));
}

/* Whoever builds a kernel or a wheel chooses what follows its version. */
static bool has_build_suffix(Str word)
{
    return begins_with_version(word) &&
           (str_glob(S("*.*+*"), word) || str_glob(S("*.*.*-*"), word));
}

Str harmless_text(Arena *arena, const Harmless *harmless, Str text)
{
    Buf out = {.arena = arena};
    bool follows_path = false; /* A path may hold spaces, and nothing says where it ends. */
    const char *done = text.ptr;
    for (Str rest = text, word; str_next_word(&rest, &word); done = word.ptr + word.len) {
        Str gap = {done, (size_t)(word.ptr - done)};
        buf_add(&out, gap);
        follows_path &= !str_contains(gap, S("\n"));
        size_t value = value_start(word);
        bool is_chosen = value != 0 || is_path(harmless, word, follows_path) || is_own_file(word) ||
                         has_build_suffix(word);
        buf_add(&out, str_slice(word, 0, value));
        if (is_chosen || (follows_path && !is_prose(harmless, word)))
            add_value(&out, harmless, str_drop(word, value));
        else
            buf_add(&out, word);
        follows_path =
            (follows_path || is_chosen) && !is_one_of(word.ptr[word.len - 1], S(":;,\"'`"));
    }
    buf_add(&out, str_drop(text, text.len != 0 ? (size_t)(done - text.ptr) : 0));
    return buf_str(&out);
}
