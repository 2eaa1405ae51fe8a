#include "unit.h"

#include "host/redact.h"

static const Redactor *redactor_of(const char *user, const char *home, const char *machine)
{
    Host host = {.arena = &test_arena};
    environ_set(&test_arena, &host.env, S("USER"), str_from(user));
    environ_set(&test_arena, &host.env, S("HOME"), str_from(home));
    environ_set(&test_arena, &host.env, S("HOSTNAME"), str_from(machine));
    return redactor_new(&host);
}

#define assert_redacted(text, expected) assert_str(redact(&test_arena, redactor, S(text)), expected)
#define assert_kept(text) assert_redacted(text, text)

static void a_distinct_name_goes_everywhere(void **state)
{
    (void)state;
    const Redactor *redactor = redactor_of("zelda", "/srv/people/zelda/", "zelda-tower.lan");
    assert_redacted("/srv/people/zelda/venv:/srv/people/zelda", "~/venv:~");
    assert_redacted("/srv/people/zeldas/x", "/srv/<name>/<user>s/x");
    assert_redacted("built by Zelda on zelda-tower", "built by <user> on <host>");
}

static void a_user_named_amd_neither_leaks_nor_mangles(void **state)
{
    (void)state;
    const Redactor *redactor = redactor_of("amd", "/home/amd", "rocm");
    assert_redacted("/home/amd/ComfyUI", "~/ComfyUI");
    assert_redacted("/data/amd/models /tmp/pytest-of-amd/x",
                    "/data/<user>/models /tmp/pytest-of-<user>/x");
    assert_redacted("amd@rocm:~$", "<user>@<host>:~$");
    assert_kept("AMD Radeon, amdgpu, /sys/module/amdgpu, libamdhip64.so, amd nvidia, rocm");
    assert_kept("https://repo.amd.com/rocm/whl /opt/rocm/lib C:\\Program Files\\AMD\\ROCm");
    assert_kept("~/v/lib/python3.12/site-packages/triton/backends/amd/driver.py");
}

static void other_peoples_homes_go_too(void **state)
{
    (void)state;
    const Redactor *redactor = redactor_of("zelda", "/", "");
    assert_redacted("File \"/home/bob/a.py\"", "File \"/home/<user>/a.py\"");
    assert_redacted("C:\\Users\\Bob Li\\a C:\\\\Users\\\\bob\\\\a",
                    "C:\\Users\\<user>\\a C:\\\\Users\\\\<user>\\\\a");
    assert_redacted("/mnt/c/Users/bob", "/mnt/c/Users/<user>");
    assert_kept("/usr/lib");
}

static void a_path_keeps_only_what_is_harmless(void **state)
{
    (void)state;
    const Redactor *redactor = redactor_for(&test_arena, (Identity){0});
    assert_redacted("in /opt/mark/x, /dev/shm/bob and /data/eric2",
                    "in /opt/<name>/x, /dev/shm/<name> and /data/<name>");
    assert_redacted("'/mnt/d/AI by Mark': no such wombat", "'/mnt/d/AI by <name>': no such wombat");
    assert_redacted("D:\\J\xC3\x96RG Li\\ab123\\jo\\max\\rocm-bOb.log",
                    "D:\\<name>\\<name>\\<name>\\<name>\\rocm-<name>.log");
    assert_redacted("MIOPEN_FIND_MODE=wombat", "MIOPEN_FIND_MODE=<name>");
    assert_str(redact_value(&test_arena, redactor, S("6.18.7-wombat")), "6.18.7-<name>");
    assert_kept(
        "/opt/rocm-7.2.1/lib/rocblas/library/TensileLibrary_lazy_gfx1031.dat: Illegal seek");
    assert_kept("/sys/bus/pci/devices/0000:0a:00.0/mem_info_vram_total at 2.5it/s and/or 3/20");
    assert_kept("~/.config/miopen/gfx1151_20.HIP.3_5_1_a1b2c3d4e.ufdb.txt "
                "/lib/libMIOpenCKGroupedConv_gfx1151.so");
    assert_kept("D:\\ComfyUI_windows_portable\\python_embeded\\Lib\\site-"
                "packages\\torch\\nn\\modules\\conv.py");
    assert_kept("PYTORCH_ALLOC_CONF=expandable_segments:True,max_split_size_mb:512");
    assert_kept("Debian GNU/Linux 12 (bookworm)");
    assert_redacted("cannot load 'mark-portrait.safetensors'", "cannot load '<name>.safetensors'");
    assert_kept("V=1 ROCM=2.9.0a0+git1c57644 KERNEL=6.6.114.1-microsoft-standard-WSL2");
}

static void an_applications_id_stays_without_a_name_beside_it(void **state)
{
    (void)state;
    const Redactor *redactor = redactor_of("alpaca", "/home/alpaca", "");
    assert_kept("/opt/onetrainer /opt/musubi-tuner /opt/wan2gp /opt/ai-toolkit");
    assert_redacted("/opt/onetrainer-bob /opt/bobonetrainer", "/opt/onetrainer-<name> /opt/<name>");
    assert_redacted("/data/alpaca", "/data/<user>");
}

static void secrets_and_serials_go(void **state)
{
    (void)state;
    const Redactor *redactor = redactor_of("zelda", "/home/zelda", "");
    assert_redacted("https://bob:p@ss@example.org/a", "https://<secret>@example.org/a");
    assert_redacted("x hf_abcdefghijklmnopqrstuvwx", "x <secret>");
    assert_redacted("MY_API_KEY=abc b", "MY_API_KEY=<secret> b");
    assert_redacted("0,GPU-5ec2e7c0ffee1234", "0,GPU-<id>");
    assert_redacted("root=UUID=01234567-89ab-cdef-0123-456789abcdef", "root=UUID=<id>");
    assert_kept("0000:03:00.0 [1002:744c] GPU-XX max_tokens 5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT_TEST(a_distinct_name_goes_everywhere),
        UNIT_TEST(a_user_named_amd_neither_leaks_nor_mangles),
        UNIT_TEST(other_peoples_homes_go_too),
        UNIT_TEST(a_path_keeps_only_what_is_harmless),
        UNIT_TEST(an_applications_id_stays_without_a_name_beside_it),
        UNIT_TEST(secrets_and_serials_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
