#include "cmd/speed/program.h"

#include "base/path.h"
#include "cmd/speed/clock.h"
#include "cmd/speed/cures.h"
#include "cmd/speed/report.h"
#include "os/tree.h"

enum { REPLAY_SECONDS = 60 };

typedef struct {
    Invocation *call;
    Launch launch;
    ChildLimits limits;
    Str dir; /* where the hook writes */
    uint64_t stamp;
    ClockWatch clock;
    Job job; /* that is being tried, or was last reported */
    bool is_trying;
    bool has_floors; /* The last report was whole. */
    CureTrials trials;
} Session;

static void stop_trying(Session *session)
{
    cures_stop(&session->trials);
    if (session->is_trying)
        session->job = (Job){0};
    session->is_trying = false;
}

static void begin_trying(Session *session, Progress *progress)
{
    Invocation *call = session->call;
    session->job = job_read_newest(call->arena, session->dir);
    session->is_trying = true;
    Str path = path_join(call->arena, session->dir, S("replayed"));
    CureTrials plan = cures_plan(call, &session->launch, &session->job, path, session->limits);
    if (session->has_floors && str_eq(plan.workload, session->trials.workload))
        return;
    session->trials = plan;
    Error error;
    launch_note(progress, os_replace_file(path, session->job.text, &error)
                              ? S("measuring the rates, and trying cures on the heavy operators")
                              : str_from(error.message));
}

/* A program's own --cpu counts only without a GPU, since a start script may have put it there. */
static bool is_cpu_meant(const Session *session)
{
    if (facts_items(session->launch.facts, S("gpu")) == 0)
        return session->launch.choices.allow_cpu;
    return cmd_launch_choices(session->call).allow_cpu;
}

/* Without --allow-cpu, a job that never touched the GPU is itself the finding. */
static void blame_cpu(Measurement *measurement)
{
    for (size_t i = 0; i < measurement->stages.len; i++) {
        OperatorList operators = measurement->stages.items[i].operators;
        for (size_t j = 0; j < operators.len; j++)
            operators.items[j].is_on_cpu = !operators.items[j].is_uncounted;
    }
}

static void report(Session *session)
{
    Invocation *call = session->call;
    Measurement *measurement = &session->job.measurement;
    if (session->is_trying)
        cures_conclude(call->arena, &session->trials, measurement);
    if (measurement->is_cpu && !is_cpu_meant(session))
        blame_cpu(measurement);
    clock_conclude(&session->clock, measurement);
    session->clock = (ClockWatch){0};
    session->is_trying = false;
    session->has_floors = measurement_best_rate(measurement, "memory", (Str){0}) > 0;
    speed_report(call, measurement, session->launch.facts);
    cmd_flush(call);
    if (cmd_has(call, "keep"))
        cures_keep(&call->host, session->launch.facts, measurement);
}

/* Our trials would take time and memory from the program, so they end when its next job begins. */
static void follow_jobs(Session *session, Progress *progress)
{
    Arena scratch = {0};
    uint64_t stamp = job_folder_stamp(&scratch, session->dir);
    if (stamp != session->stamp) {
        session->stamp = stamp;
        Job job = job_read_newest(&scratch, session->dir);
        bool is_new = !str_eq(job.id, session->job.id);
        if (is_new || !job.has_ended)
            stop_trying(session);
        if (is_new && job.has_ended && job.measurement.stages.len != 0)
            begin_trying(session, progress);
    }
    arena_free(&scratch);
}

static bool on_tick(void *context, Progress *progress)
{
    Session *session = context;
    clock_look(&session->clock, &session->call->host, session->launch.facts);
    if (cmd_has(session->call, "json")) /* There is one report, when the program has ended. */
        return true;
    follow_jobs(session, progress);
    if (session->is_trying && cures_advance(session->call->arena, &session->trials, 0)) {
        launch_note(progress, S("the last job:"));
        report(session);
    }
    return true;
}

static void pass_to_stderr(void *context, OsStream stream, Str bytes)
{
    (void)context;
    (void)stream;
    os_write(os_stderr(), bytes, NULL);
}

static void report_last_job(Session *session, const Outcome *outcome)
{
    Arena *arena = session->call->arena;
    Job last = job_read_newest(arena, session->dir);
    bool is_same = last.id.len != 0 && str_eq(last.id, session->job.id);
    if (is_same && !session->is_trying && session->has_floors)
        return;
    Progress progress = {.mid_line = outcome->mid_line};
    if (!is_same || !session->is_trying) {
        stop_trying(session);
        session->job = last;
        if (last.measurement.stages.len != 0)
            begin_trying(session, &progress);
        else
            launch_note(&progress, S("no stage was measured"));
    }
    while (session->is_trying && !cures_advance(arena, &session->trials, SUPERVISE_TICK_MS))
        clock_look(&session->clock, &session->call->host, session->launch.facts);
    report(session);
}

int speed_program(Invocation *call)
{
    Error error;
    Session session = {.call = call};
    if (!child_limits(call, REPLAY_SECONDS, &session.limits, &error))
        return cmd_usage_error(call, "%s", error.message);
    LaunchRequest request = {.argv = call->child, .choices = cmd_launch_choices(call)};
    if (!launch_prepare(call, request, &session.launch))
        return EXIT_NOT_DONE;
    if (!os_make_temp_dir(call->arena, &session.dir, &error))
        return cmd_fail(&error);
    environ_set(call->arena, &session.launch.env, S(SPEED_HOOK_VARIABLE), session.dir);
    facts_set(session.launch.facts, "app.start_command", 0,
              shell_command(call->arena, facts_shell(session.launch.facts), call->child),
              S("the command line"));
    SuperviseHooks hooks = {.context = &session, .on_tick = on_tick};
    if (cmd_has(call, "json")) {
        hooks.quiet = true;
        hooks.on_bytes = pass_to_stderr;
    }
    Outcome outcome;
    bool started = launch_run(call, &session.launch, &hooks, &outcome);
    if (started)
        report_last_job(&session, &outcome);
    os_remove_tree(session.dir, NULL);
    return started ? launch_exit(call, &outcome) : EXIT_NOT_DONE;
}
