// `gputime predict`: predicts a run or a profile on other cards.
#include "base/text.h"
#include "commands/commands.h"
#include "commands/flags.h"
#include "commands/named_cards.h"
#include "forum/posted/named_runs.h"
#include "predict/cases.h"
#include "predict/print.h"
#include "predict/programs.h"
#include "profile/output/from_traces.h"
#include "profile/torch_trace/torch_trace.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_CARDS = 100
};

struct request {
    struct gt_list names, targets, prices, filters, ranges;
    bool whole, all;
    const char *from, *step;
    enum format format;
    struct known_cards catalogue;
};

// Splits each item at its commas, and drops the spaces around them.
static struct gt_list split_at_commas(struct gt_list list) {
    struct gt_list words = {0};
    for (size_t i = 0; i < list.count; i++) {
        char *rest = NULL;
        for (char *word = strtok_r(phrase("%s", list.items[i]), ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
            word += strspn(word, " ");
            for (size_t length = strlen(word); length && word[length - 1] == ' '; length--) word[length - 1] = 0;
            if (*word) APPEND(words.items, words.count, word);
        }
    }
    return words;
}

// A run's card takes the figures that it lacks from the catalogue's card of its model.
static struct known_card *open_card(const struct request *request, const char *name, struct gt_error *error) {
    const struct run *run = NULL;
    struct known_card *card = open_named_card(request->catalogue, name, &run, error);
    return card && run ? complete_card(card, find_like_model(request->catalogue, card)) : card;
}

// Returns the card's position in the forecast, or NOT_FOUND on failure. `positions` has those of the names so far.
static size_t add_target(struct forecast *forecast, const struct request *request, json_t *positions, const char *name,
                         struct gt_error *error) {
    const struct known_card *listed = find_named_card(request->catalogue, name);
    const size_t position = look_up_or_add(positions, listed ? listed->name : name, forecast->cards.count);
    if (position < forecast->cards.count) return position;
    struct known_card *card = position < MOST_CARDS ? open_card(request, name, error) : NULL;
    if (position >= MOST_CARDS) gt_error_set(error, "a prediction takes at most %d cards.", MOST_CARDS);
    if (!card) return NOT_FOUND;
    APPEND(forecast->cards.items, forecast->cards.count, card);
    forecast->prices[position] = NAN;
    return position;
}

static bool choose_cards(struct forecast *forecast, const struct request *request, struct gt_error *error) {
    const struct gt_list targets = split_at_commas(request->targets), prices = split_at_commas(request->prices);
    json_t *positions = new_lookup();
    forecast->prices = pooled_array(MOST_CARDS, sizeof *forecast->prices);
    for (size_t i = 0; i < targets.count; i++) {
        const bool all = same_text(targets.items[i], "all");
        for (size_t k = 0; k < (all ? request->catalogue.count : 1); k++) {
            const char *name = all ? request->catalogue.items[k]->name : targets.items[i];
            if (add_target(forecast, request, positions, name, error) == NOT_FOUND) return false;
        }
    }
    for (size_t i = 0; i < prices.count; i++) {
        const char *item = prices.items[i], *equals = strrchr(item, '=');
        char *end = NULL;
        const double price = equals ? strtod(equals + 1, &end) : 0;
        if (!(price > 0 && price < 1e12) || *end)
            return gt_error_set(error,
                                "--price takes CARD=PER_HOUR, as in h100=2.50, with a decimal point and no currency. "
                                "'%s' is not that.",
                                item);
        const char *name = phrase("%.*s", (int)(equals - item), item);
        const size_t position = add_target(forecast, request, positions, name, error);
        if (position == NOT_FOUND) return false;
        if (!isnan(forecast->prices[position])) return gt_error_set(error, "--price gives %s twice.", name);
        forecast->prices[position] = price;
    }
    return forecast->cards.count > 0 ||
           gt_error_set(error, "name the cards with --on, as in `--on a100,b200` or `--on all`.");
}

// Sets the card that was measured. `own` is what the input says of it, or NULL.
static bool choose_source(struct forecast *forecast, const struct request *request, const struct known_card *own,
                          struct gt_error *error) {
    const struct known_card *model = request->from ? open_card(request, request->from, error)
                                     : own         ? find_like_model(request->catalogue, own)
                                                   : NULL;
    if (request->from && !model) return false;
    if (!own && !model)
        return gt_error_set(error, "%s names no GPU. If it ran on one, name that card with --from.", forecast->input);
    forecast->from = own ? complete_card(own, model) : model;
    if (!model && isnan(value_of(own, FIGURE_READ)))
        return gt_error_set(error,
                            "the catalogue has no card like the %s of %s.\nName the nearest with --from, or give that "
                            "a result file of `gputime run` on this card.",
                            own->title, forecast->input);
    if (own && model && !request->from && !has_same_name(model, own))
        APPEND(forecast->notes, forecast->note_count,
               phrase("The %s is taken for the catalogue's %s.", own->title, model->name));
    return true;
}

static bool chooses_a_part(const struct request *request) {
    return request->whole || request->step || request->ranges.count;
}

static bool forecast_run(struct forecast *forecast, const struct request *request, struct run *run,
                         struct gt_error *error) {
    if (chooses_a_part(request))
        return gt_error_set(error,
                            "--range, --step and --whole are for a profile. Choose a run's cases with --filter.");
    if (!check_filters(&run->result, &request->filters, error)) return false;
    make_run_names_public(run, 1);
    forecast->input = run->name;
    const struct known_card *own = card_from_run(run);
    if (!choose_source(forecast, request, own, error)) return false;
    forecast_cases(forecast, select_cases(&run->result, &request->filters), own && has_own_measurements(own));
    if (run->result.partial) APPEND(forecast->notes, forecast->note_count, "The run was stopped early.");
    return forecast->subject_count > 0 ||
           gt_error_set(error, "%s has no case to predict: all are skipped, failed or doubtful.", run->name);
}

static bool forecast_profile(struct forecast *forecast, const struct request *request,
                             const struct program_profile *program, struct gt_error *error) {
    if (request->filters.count)
        return gt_error_set(error, "--filter is for a run. Choose a part of a profile with --range.");
    forecast->input = *public_names(request->names.items, 1);
    const struct profile *first = first_timed_gpu(program->processes, program->count);
    if (!first)
        return gt_error_set(error, "%s has no times of a GPU's work. `gputime profile` says why.", forecast->input);
    if (!first->window.span && chooses_a_part(request))
        return gt_error_set(error,
                            "--range, --step and --whole need the traces, which `gputime profile --save` keeps.");
    if (!choose_source(forecast, request, card_of_span(first->gpu, first->window.span), error)) return false;
    forecast_processes(forecast, program->processes, program->count);
    return true;
}

static bool holds_traces(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return false;
    if (S_ISDIR(status.st_mode)) return gt_folder_has_traces(path) || list_torch_traces(path).count;
    return S_ISREG(status.st_mode) && (gt_ends_with(path, GT_TRACE_SUFFIX) || has_trace_events(path));
}

// The input is traces, or else a run, or else what `gputime profile --json` wrote.
static bool forecast_input(struct forecast *forecast, const struct request *request, struct gt_error *error) {
    const char *path = request->names.count ? request->names.items[0] : NULL;
    const struct scope scope = {.ranges = request->ranges.items,
                                .range_count = request->ranges.count,
                                .step = request->step,
                                .whole = request->whole};
    const bool is_traced = path && holds_traces(path);
    size_t count = 0;
    struct run *run = is_traced ? NULL : open_named_runs(&request->names, &count, error);
    if (run) return forecast_run(forecast, request, run, error);
    struct gt_error ignored; // a file that is neither gets the message for a run
    struct stat status;
    const bool may_be_profile = is_traced || (path && stat(path, &status) == 0 && S_ISREG(status.st_mode));
    const struct program_profile *program =
        may_be_profile ? read_earlier_profile(path, &scope, is_traced ? error : &ignored) : NULL;
    return program && forecast_profile(forecast, request, program, error);
}

static int carry_out(struct request *request) {
    if (request->names.count > 1)
        return gt_complain(GT_EXIT_USAGE, "predict takes one run or profile. Name the cards as in `--on a100,b200`.");
    if (request->whole && request->ranges.count)
        return gt_complain(GT_EXIT_USAGE, "--whole and --range contradict each other. Give one of them.");
    struct forecast forecast = {0};
    struct gt_error error;
    if (!open_catalogue(&request->catalogue, &error) || !choose_cards(&forecast, request, &error) ||
        !forecast_input(&forecast, request, &error))
        return gt_complain(GT_EXIT_USAGE, "%s", error.message);
    for (size_t i = 0; request->format == FORMAT_CSV && i < forecast.note_count; i++)
        gt_complain(GT_EXIT_OK, "%s", forecast.notes[i]);
    print_forecast(&forecast, request->format, request->all || request->filters.count, stdout);
    return GT_EXIT_OK;
}

int command_predict(int argc, char **argv) {
    struct request request = {0};
    struct format_flag format = {
        .offered = {[FORMAT_TEXT] = true, [FORMAT_MARKDOWN] = true, [FORMAT_CSV] = true, [FORMAT_JSON] = true}};
    const struct gt_option options[] = {
        {"on", GT_OPTION_LIST, &request.targets, "CARD[,CARD]...", .help = "the cards to predict, or `all`"},
        {"price", GT_OPTION_LIST, &request.prices, "CARD=PER_HOUR", .help = "rank the cards by cost; may be repeated"},
        {"from", GT_OPTION_TEXT, &request.from, "CARD", .help = "the card that was measured, if it is not recognized"},
        {"filter", GT_OPTION_LIST, &request.filters, "GLOB", .help = "only the cases that match; may be repeated"},
        {"all", GT_OPTION_FLAG, &request.all, NULL, .help = "a row for each case, as a filter gives too"},
        {"range", GT_OPTION_LIST, &request.ranges, "NAME", .help = "only this range of a profile"},
        {"step", GT_OPTION_TEXT, &request.step, "NAME", .help = "what runs once in each step of a profile"},
        {"whole", GT_OPTION_FLAG, &request.whole, NULL, .help = "all of a profiled program, not only its loop"},
        format_option(&format, "how to write it (text)"),
        {0},
    };
    const struct gt_command_line command = {
        .usage = "gputime predict [RUN|PROFILE] --on CARD[,CARD]...|all [OPTION]...",
        .summary = "Predicts the time of a run's cases, or of a profiled program, on other cards.\n"
                   "A PROFILE is what `gputime profile --save` kept, or a trace of torch.profiler.\n"
                   "A CARD is one that `gputime cards` lists, a card's file, or a result file.",
        .tables = {options},
        .operands = &request.names,
    };
    const int status = parse_flags(&command, argc, argv);
    request.format = chosen_format(&format);
    return status == GT_PROCEED ? carry_out(&request) : status;
}
