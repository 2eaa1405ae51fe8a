#include "cmd/speed/job.h"

#include "base/path.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cmd/speed/members.h"
#include "os/tree.h"

static OperatorKind kind_named(Str name)
{
    OperatorKind kind = 0;
    while (kind < OPERATOR_OTHER && !str_is(name, operator_kind_name(kind)))
        kind++;
    return kind;
}

static SpeedOperator read_operator(Arena *arena, yajl_val fields, bool job_is_on_gpu)
{
    SpeedOperator op = {
        .kind = kind_named(member_text(arena, fields, "kind")),
        .name = member_text(arena, fields, "name"),
        .dtype = member_text(arena, fields, "dtype"),
        .shape = member_text(arena, fields, "shape"),
        .path = member_text(arena, fields, "path"),
        .calls = member_number(fields, "calls"),
        .seconds = member_number(fields, "seconds"),
        .flops = member_number(fields, "flops"),
        .bytes = member_number(fields, "bytes"),
        .is_uncounted = member_is_true(fields, "uncounted"),
        .is_upload = member_is_true(fields, "upload"),
        .is_on_cpu = job_is_on_gpu && member_is_true(fields, "on_cpu"),
    };
    op.is_unfused = str_is(op.path, "math") || str_is(op.path, "written");
    yajl_val replay = member_get(fields, "replay", yajl_t_object);
    yajl_val switches = member_get(replay, "switches", yajl_t_object);
    op.can_replay = !op.is_on_cpu && replay;
    op.is_library_off = switches && !member_is_true(switches, "library_convolution");
    return op;
}

/* What the operators leave of a call: on a GPU, waiting; on the CPU, work like any other. */
static void account_for_rest(Arena *arena, SpeedStage *stage, bool is_on_gpu)
{
    double rest = stage->seconds;
    for (size_t i = 0; i < stage->operators.len; i++)
        rest -= stage->operators.items[i].seconds;
    /* On the CPU, only other programs make the sampled call slower than the timed ones. */
    for (size_t i = 0; rest < 0 && !is_on_gpu && i < stage->operators.len; i++)
        stage->operators.items[i].seconds *= stage->seconds / (stage->seconds - rest);
    if (rest <= 0)
        return;
    if (is_on_gpu && stage->operators.len != 0)
        stage->idle_seconds = rest;
    else
        VEC_PUSH(arena, &stage->operators,
                 (SpeedOperator){OPERATOR_OTHER, S("time outside torch's operators"),
                                 .seconds = rest, .is_uncounted = true});
}

static void read_stages(Arena *arena, yajl_val root, Measurement *measurement)
{
    unsigned number = 0;
    yajl_val fields;
    for (size_t i = 0; (fields = member_item(root, "stages", i)) != NULL; i++) {
        SpeedStage stage = {
            .name = member_text(arena, fields, "name"),
            .subject = member_text(arena, fields, "subject"),
            .calls = member_number(fields, "calls"),
            .seconds = member_number(fields, "seconds"),
        };
        yajl_val item;
        for (size_t j = 0; (item = member_item(fields, "operators", j)) != NULL; j++) {
            SpeedOperator op = read_operator(arena, item, !measurement->is_cpu);
            op.number = number++;
            VEC_PUSH(arena, &stage.operators, op);
        }
        account_for_rest(arena, &stage, !measurement->is_cpu);
        if (stage.seconds > 0)
            VEC_PUSH(arena, &measurement->stages, stage);
    }
}

static Job read_job(Arena *arena, Str path)
{
    Job job = {0};
    if (!os_read_file(arena, path, 64 * MIB, &job.text, NULL))
        return job;
    yajl_val root = yajl_tree_parse(job.text.ptr, NULL, 0);
    if (!root)
        return job;
    job.id = str_format(arena, "%.*s %.0f", STR_ARG(path), member_number(root, "job"));
    yajl_val python = member_get(root, "python", yajl_t_string);
    job.python = python ? str_copy(arena, str_from(python->u.string)) : (Str){0};
    job.has_ended = member_is_true(root, "ended");
    job.measurement = (Measurement){
        .is_cpu = str_is(member_text(arena, root, "device"), "cpu"),
        .spilled_bytes = member_number(root, "spilled_bytes"),
        .sampling_seconds = member_number(root, "sampling_seconds"),
    };
    read_stages(arena, root, &job.measurement);
    yajl_val note;
    for (size_t i = 0; (note = member_item(root, "notes", i)) != NULL; i++)
        if (YAJL_IS_STRING(note))
            VEC_PUSH(arena, &job.measurement.notes,
                     str_copy(arena, utf8_printable(arena, str_from(note->u.string))));
    yajl_tree_free(root);
    return job;
}

static StrList job_paths(Arena *arena, Str dir)
{
    StrList names = {0};
    StrList paths = {0};
    os_list_dir(arena, dir, &names, NULL);
    for (size_t i = 0; i < names.len; i++)
        if (str_ends(names.items[i], S(".json")))
            VEC_PUSH(arena, &paths, path_join(arena, dir, names.items[i]));
    return paths;
}

uint64_t job_folder_stamp(Arena *scratch, Str dir)
{
    uint64_t stamp = 0;
    StrList paths = job_paths(scratch, dir);
    OsStat status;
    for (size_t i = 0; i < paths.len; i++)
        if (os_stat(paths.items[i], &status, NULL))
            stamp += (uint64_t)status.modified_ns + status.size_bytes + status.inode;
    return stamp;
}

/* A data loader's workers call modules too, on the CPU and until the very end. */
static int rank(const Job *job)
{
    return job->measurement.stages.len == 0 ? 0 : job->measurement.is_cpu ? 1 : 2;
}

Job job_read_newest(Arena *arena, Str dir)
{
    Job best = {0};
    int64_t best_ns = 0;
    StrList paths = job_paths(arena, dir);
    for (size_t i = 0; i < paths.len; i++) {
        OsStat status;
        if (!os_stat(paths.items[i], &status, NULL))
            continue;
        Job job = read_job(arena, paths.items[i]);
        int lead = rank(&job) - rank(&best);
        if (job.id.len != 0 && (lead > 0 || (lead == 0 && status.modified_ns >= best_ns))) {
            best = job;
            best_ns = status.modified_ns;
        }
    }
    return best;
}
