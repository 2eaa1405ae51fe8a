/* From tensors and settings to sizes. The cache follows llama.cpp's src/llama-hparams.cpp and
 * src/llama-kv-cache*.cpp, for one conversation. */
#include <math.h>

#include "base/embedded.h"
#include "base/tsv.h"
#include "cmd/inspect/model/model.h"

enum { CACHE_PADDING = 256, MICRO_BATCH = 512, CACHE_VALUE_BYTES = 2, STATE_VALUE_BYTES = 4 };
enum { MAX_SETTING = 1 << 30, GEMMA3N_CACHED_LAYERS = 20 };

/* What the tensors' names tell of a layer. */
typedef struct {
    bool is_recurrent, has_attention;
    double key_rows;
} LayerSigns;

static bool contains_any(Str name, Str pieces)
{
    for (Str piece; str_next_word(&pieces, &piece);)
        if (str_contains(name, piece))
            return true;
    return false;
}

static bool is_beside_text(Str name)
{
    return str_starts(name, S("v.")) || str_starts(name, S("a.")) || str_starts(name, S("mm.")) ||
           str_starts(name, S("mtp.")) || contains_any(name, S("vision visual audio_"));
}

static bool layer_of(Str name, uint64_t *layer)
{
    for (Str word, last = {0}; str_next_field(&name, '.', &word); last = word)
        if (str_has_word(S("blk layers h"), last) && str_to_u64(word, 10, layer))
            return true;
    return false;
}

static bool is_embedding(Str name)
{
    return str_is(name, "token_embd.weight") ||
           contains_any(name, S("embed_tokens.weight wte.weight tok_embeddings.weight "
                                "word_embeddings.weight backbone.embeddings.weight"));
}

static void add_totals(Arena *arena, const Header *header, Model *model)
{
    Map bytes_by_type = {0};
    double most = -1;
    for (size_t i = 0; i < header->tensors.entries.len; i++) {
        const Tensor *tensor = header->tensors.entries.items[i].value;
        MapEntry *entry = map_entry(arena, &bytes_by_type, str_from(tensor->type));
        if (!entry->value)
            entry->value = ARENA_NEW(arena, double);
        double bytes = *(double *)entry->value += tensor->bytes;
        if (bytes > most) {
            most = bytes;
            model->type = str_from(tensor->type);
        }
        model->weights_bytes += tensor->bytes;
        model->parameters += tensor->elements;
    }
    if (header->format == FORMAT_SAFETENSORS && str_has_word(S("U8 I32 U32"), model->type))
        model->parameters = 0;
}

static void add_to_layer(Str name, const Tensor *tensor, ModelLayer *layer, LayerSigns *signs)
{
    layer->weights_bytes += tensor->bytes;
    if (contains_any(name, S("_exps. .experts.")))
        layer->expert_bytes += tensor->bytes;
    signs->is_recurrent |= contains_any(
        name, S(".ssm_ .shortconv. .time_mix_ .linear_attn. .mamba. .mixer.conv1d .conv.conv."));
    signs->has_attention |= contains_any(name, S(".attn_output. .o_proj. .self_attn."));
    if (str_ends(name, S(".k_proj.weight")) && tensor->type[0] != 'U') /* U8 is packed */
        signs->key_rows = tensor->rows;
}

static void sort_tensors(const Header *header, Model *model, LayerSigns *signs)
{
    model->is_tied = true;
    for (size_t i = 0; i < header->tensors.entries.len; i++) {
        Str name = header->tensors.entries.items[i].key;
        const Tensor *tensor = header->tensors.entries.items[i].value;
        uint64_t layer;
        if (is_beside_text(name)) {
            model->unread_bytes += tensor->bytes;
        } else if (str_starts(name, S("per_layer_token_embd."))) {
            model->never_on_gpu_bytes += tensor->bytes;
        } else if (layer_of(name, &layer)) {
            if (layer < model->layers.len)
                add_to_layer(name, tensor, &model->layers.items[layer], &signs[layer]);
            else
                model->never_on_gpu_bytes += tensor->bytes;
        } else if (is_embedding(name)) {
            model->embedding_bytes += tensor->bytes;
            model->vocabulary = fmin(tensor->rows, tensor->elements);
        } else if (str_is(name, "output.weight") || str_contains(name, S("lm_head."))) {
            model->is_tied = false;
        }
    }
}

static double window_of(const Header *header, const Model *model, size_t layer)
{
    double window = 0;
    double period = 0;
    Str full = {0};
    for (Tsv row = tsv_open(embedded_text("kb/model-windows.tsv")); tsv_next(&row);) {
        if (str_has_word(tsv_cell(&row, "architectures"), model->architecture)) {
            str_to_double(tsv_cell(&row, "window"), &window);
            str_to_double(tsv_cell(&row, "period"), &period);
            full = tsv_cell(&row, "full");
        }
    }
    const Setting *pattern = header_setting(header, "attention.sliding_window_pattern");
    window = header_number(header, "attention.sliding_window", layer, window);
    period = header_number(header, "attention.sliding_window_pattern", layer, period);
    if (period == 0 || (pattern && pattern->is_list) || str_is(full, "none"))
        return period != 0 ? window : 0;
    return fmod((double)layer, period) == (str_is(full, "first") ? 0 : period - 1) ? 0 : window;
}

static double values_a_token(const Header *header, const Model *model, size_t layer)
{
    double heads = header_number(header, "attention.head_count", layer, 0);
    double shared_heads = header_number(header, "attention.head_count_kv", layer, heads);
    if (header_setting(header, "multi_query") &&
        !header_setting(header, "new_decoder_architecture"))
        shared_heads = 1;
    double first_heads = header_number(header, "attention.head_count", 0, 0);
    double usual = heads > 0 ? floor(model->width / (first_heads > 0 ? first_heads : heads)) : 0;
    double key = header_number(header, "attention.key_length", 0, usual);
    bool is_gguf = header->format == FORMAT_GGUF;
    double value = header_number(header, "attention.value_length", 0, is_gguf ? usual : key);
    if (model->layers.items[layer].window > 0) {
        key = header_number(header, "attention.key_length_swa", 0, key);
        value = header_number(header, "attention.value_length_swa", 0, value);
    }
    /* Latent attention keeps one compressed vector, which serves as key and as value. */
    if (header_setting(header, "attention.key_length_mla"))
        return shared_heads * key;
    if (!is_gguf && header_setting(header, "attention.kv_lora_rank"))
        return header_number(header, "attention.kv_lora_rank", 0, 0) +
               header_number(header, "rope.dimension_count", 0, 0);
    return shared_heads * (key + value);
}

static double state_values(const Header *header, const Model *model)
{
    double rwkv_head = header_number(header, "wkv.head_size", 0, 0);
    double short_taps = header_number(header, "shortconv.l_cache", 0, 0);
    double delta_head = header_number(header, "kda.head_dim", 0, 0);
    double past_taps = fmax(header_number(header, "ssm.conv_kernel", 0, 4) - 1, 0);
    if (rwkv_head > 0)
        return model->width * (rwkv_head + header_number(header, "token_shift_count", 0, 2));
    if (short_taps > 0)
        return model->width * (short_taps - 1);
    if (delta_head > 0)
        return header_number(header, "attention.head_count", 0, 0) * delta_head *
               (3 * past_taps + delta_head);
    double state = header_number(header, "ssm.state_size", 0, 0);
    double groups = header_number(header, "ssm.group_count", 0, 0);
    double inner = header_number(header, "ssm.inner_size", 0,
                                 header_number(header, "ssm.head_count", 0, 0) *
                                     header_number(header, "ssm.head_length", 0, 0));
    return past_taps * (inner + 2 * groups * state) + state * inner;
}

static void add_caches(const Header *header, Model *model, const LayerSigns *signs)
{
    double interval = header_number(header, "full_attention_interval", 0, 0);
    double cached =
        (double)model->layers.len - header_number(header, "attention.shared_kv_layers", 0, 0);
    /* A config.json leaves out what equals the architecture's default. */
    bool has_heads = header_setting(header, "attention.head_count_kv") &&
                     header_setting(header, "attention.key_length");
    bool is_hybrid = false;
    if (str_is(model->architecture, "gemma3n"))
        cached = GEMMA3N_CACHED_LAYERS;
    for (size_t i = 0; i < model->layers.len; i++)
        is_hybrid |= signs[i].is_recurrent;
    for (size_t i = 0; i < model->layers.len; i++) {
        ModelLayer *layer = &model->layers.items[i];
        bool is_between = interval > 0 && fmod((double)i + 1, interval) != 0;
        if (signs[i].is_recurrent || is_between)
            layer->state_bytes = state_values(header, model) * STATE_VALUE_BYTES;
        if (is_between || (is_hybrid && !signs[i].has_attention) || (double)i >= cached)
            continue;
        layer->window = window_of(header, model, i);
        layer->token_bytes = CACHE_VALUE_BYTES * (has_heads || signs[i].key_rows == 0
                                                      ? values_a_token(header, model, i)
                                                      : 2 * signs[i].key_rows);
    }
}

/* Every setting that is read here is a count or a size. */
static bool check_settings(const Header *header, Error *error)
{
    Str counts = S("_count _length sliding_window _size _interval _layers _rank head_dim l_cache "
                   "conv_kernel");
    Str own = header->format == FORMAT_GGUF ? header_text(header, "general.architecture") : S("");
    for (size_t i = 0; i < header->settings.entries.len; i++) {
        Str name = header->settings.entries.items[i].key;
        const Setting *setting = header->settings.entries.items[i].value;
        if (own.len != 0 && !str_starts(name, own))
            continue;
        for (size_t j = 0; contains_any(name, counts) && j < setting->numbers.len; j++)
            if (!(setting->numbers.items[j] >= 0 && setting->numbers.items[j] <= MAX_SETTING))
                return error_set(error, "damaged: its %.*s is %.0f", STR_ARG(name),
                                 setting->numbers.items[j]);
    }
    return true;
}

/* Without a config.json, the tensors' names must tell. */
static double count_layers(const Header *header)
{
    double count = 0;
    bool has_embedding = false;
    for (size_t i = 0; i < header->tensors.entries.len; i++) {
        Str name = header->tensors.entries.items[i].key;
        uint64_t layer;
        has_embedding |= str_ends(name, S("embed_tokens.weight"));
        if (!is_beside_text(name) && layer_of(name, &layer))
            count = fmax(count, (double)layer + 1);
    }
    if (header->format == FORMAT_SAFETENSORS && !has_embedding &&
        !header_setting(header, "generates"))
        return 0;
    return header_number(header, "block_count", 0, header->format == FORMAT_GGUF ? 0 : count);
}

bool model_describe(Arena *arena, const Header *header, Model *model, Error *error)
{
    model->format = header->format;
    model->architecture = header_text(header, "general.architecture");
    model->kind = MODEL_OTHER;
    if (!check_settings(header, error))
        return false;
    add_totals(arena, header, model);
    double layers = count_layers(header) - header_number(header, "nextn_predict_layers", 0, 0);
    if (layers > MODEL_MAX_LAYERS)
        return error_set(error, "damaged: it claims %.0f layers; the limit is %d", layers,
                         MODEL_MAX_LAYERS);
    if (layers < 1 || header_number(header, "attention.causal", 0, 1) == 0 ||
        str_has_word(S("clip t5encoder"), model->architecture))
        return true;
    model->kind = MODEL_LANGUAGE;
    model->layers.len = (size_t)layers;
    model->layers.items = ARENA_ARRAY(arena, ModelLayer, model->layers.len);
    model->width = header_number(header, "embedding_length", 0, 0);
    model->trained_context = header_number(header, "context_length", 0, 0);
    model->experts = header_number(header, "expert_count", 0, 0);
    model->experts_used = fmin(header_number(header, "expert_used_count", 0, 0), model->experts);
    LayerSigns *signs = ARENA_ARRAY(arena, LayerSigns, model->layers.len);
    sort_tensors(header, model, signs);
    for (size_t i = 0; header->format == FORMAT_GGUF && i < model->layers.len; i++)
        if (signs[i].has_attention && !signs[i].is_recurrent &&
            header_number(header, "attention.head_count", i, 1) == 0)
            return error_set(
                error, "damaged: layer %zu has attention, but its attention.head_count is 0", i);
    add_caches(header, model, signs);
    return model_cache_bytes(model, 1) <= 0x1p40 ||
           error_set(error, "damaged: its settings ask for a terabyte of cache for one token");
}

double model_layer_cache_bytes(const Model *model, const ModelLayer *layer, double context)
{
    bool is_gguf = model->format == FORMAT_GGUF;
    double tokens = context;
    if (layer->window > 0)
        tokens = fmin(context, layer->window + (is_gguf ? MICRO_BATCH : 0));
    if (is_gguf)
        tokens = ceil(tokens / CACHE_PADDING) * CACHE_PADDING;
    return layer->token_bytes * tokens + layer->state_bytes;
}

double model_cache_bytes(const Model *model, double context)
{
    double bytes = 0;
    for (size_t i = 0; i < model->layers.len; i++)
        bytes += model_layer_cache_bytes(model, &model->layers.items[i], context);
    return bytes;
}
