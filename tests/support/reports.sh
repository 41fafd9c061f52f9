# shellcheck shell=bash
# Made-up runs for the tests of `gputime report`. Each function writes $SCRATCH/NAME.json.
source tests/support/made_up_runs.sh

readonly BASELINE='"baseline":"reduce/sum/threads-16/n=1048576"'

filtered_run() {
    made_up_run "$1" "$(made_up_case reduce/sum/threads-16/n=1048576 wall 9000 "$BASELINE")" \
        "$(made_up_case reduce/sum/tuned/n=1048576 wall 12 "$BASELINE")"
}

failed_run() {
    made_up_run "$1" "$(made_up_case reduce/sum/threads-16/n=1048576 wall 9000 "$BASELINE")" \
        '{"id":"reduce/sum/tuned/n=1048576","status":"failed","reason":"the sum is wrong"}'
}

# varied_run NAME MICROSECONDS: a baseline, a traced case of that time, and a doubtful one.
varied_run() {
    local profile='"profile":{"table":[{"method":"add","calls":1,"gpu_share":1,"bound":"memory","memory_bytes":9e6,'
    profile+='"memory_share":0.9,"l2_share":0.4,"l1_share":0.1,"tensor_share":0,"arithmetic_share":0.1,"busy_share":1}],'
    profile+='"budget":{"wall_us":20,"kernels_us":5,"launching_us":15},'
    profile+='"timeline":{"duration_us":20,"host":[{"name":"cudaLaunchKernel","kind":"launch","start_us":0,"duration_us":7}],'
    profile+='"gpu":[{"name":"add","kind":"kernel","start_us":9,"duration_us":5,"call":0}]}}'
    made_up_run "$1" "$(made_up_case reduce/sum/threads-16/n=1048576 wall 9000 "$BASELINE")" \
        "$(made_up_case reduce/sum/tuned/n=1048576 wall "$2" "$BASELINE,$profile")" \
        "$(made_up_case reduce/sum/cub/n=1048576 wall 2 "$BASELINE"',"doubts":{"above-peak":"9 TB/s"}')"
}

run_without_gpu() {
    printf '{"format":"gputime","version":1,"machine":{"gpu":null},"cases":[%s,%s]}' \
        "$(made_up_case reduce/sum/cpu/n=1048576 wall 777)" \
        '{"id":"reduce/sum/tuned/n=1048576","status":"skipped","reason":"no driver"}' >"$SCRATCH/$1.json"
}

# Every text that a file can hold is markup of some kind, and so are a benchmark's and a variant's names.
markup_run() {
    local text="<img src=x onerror=alert(1)><\\/svg><\\/title>\\\"'&amp; ]]> [a](b) | \\u001b\\uffff *%s%n\$"
    local odd='<i>\"[x]' texts size cases=()
    texts="\"question\":\"$text\",\"summary\":\"$text\",\"note\":\"$text\""
    local bar="{\"name\":\"$text\",\"kind\":\"$text\",\"start_us\":1,\"duration_us\":8,\"call\":0}"
    local profile="{\"table\":[{\"method\":\"$text\"}],\"budget\":{\"wall_us\":10,\"kernels_us\":4},\"remarks\":[\"$text\"],
                    \"timeline\":{\"duration_us\":10,\"host\":[$bar],\"gpu\":[$bar]}}"
    for size in 1 2 4; do
        cases+=("{\"id\":\"$odd/$odd/$odd/n=$size\",\"status\":\"ok\",$texts,\"clocks\":{\"wall\":[[$size]]}}")
    done
    cases+=("{\"id\":\"spectrum/stream/$odd/n=512\",\"status\":\"ok\",$texts,\"item\":\"$odd\",\"items\":9,
              \"clocks\":{\"wall\":[[5],[6]]},\"profile\":$profile}"
        "{\"id\":\"spectrum/stream/broken/n=512\",\"status\":\"failed\",\"reason\":\"$text\"}")
    GPU=$text MEMBERS="\"label\":\"$text\",\"command\":\"$text\",\"warnings\":[\"$text\"]" made_up_run "$1" "${cases[@]}"
}
