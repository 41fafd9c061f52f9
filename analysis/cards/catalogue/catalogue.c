// Opens the catalogue, and finds a device in it.
#include "cards/catalogue/catalogue.h"

#include "cards/catalogue/card_file.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct known_card *find_card(struct known_cards catalogue, const char *name) {
    for (EACH_CARD(card, catalogue))
        if (strcasecmp(card->name, name) == 0) return card;
    return NULL;
}

static int by_year(const void *left, const void *right) {
    const struct known_card *a = *(struct known_card *const *)left, *b = *(struct known_card *const *)right;
    const int order = ORDER(fmin(value_of(a, FIGURE_YEAR), INFINITY), fmin(value_of(b, FIGURE_YEAR), INFINITY));
    return order ? order : strcmp(a->name, b->name);
}

bool open_card_files(struct known_cards *catalogue, struct gt_error *error) {
    const struct gt_list files = list_files(shipped_folder("cards"), "*.json");
    *catalogue = (struct known_cards){0};
    if (!files.count)
        return gt_error_set(error, "the catalogue is missing from %s. Reinstall gputime.", shipped_folder("cards"));
    for (size_t i = 0; i < files.count; i++) {
        struct known_card *card = read_card_file(name_of_file(files.items[i]), files.items[i], error);
        if (!card) return false;
        APPEND(catalogue->items, catalogue->count, card);
    }
    return true;
}

bool open_catalogue(struct known_cards *catalogue, struct gt_error *error) {
    const struct gt_list references = list_references();
    if (!open_card_files(catalogue, error)) return false;
    for (size_t i = 0; i < references.count; i++) {
        const struct run *run = open_run_file(name_of_file(references.items[i]), references.items[i], error);
        if (!run) return false;
        struct known_card *measured = card_from_run(run), *card = find_card(*catalogue, run->name);
        if (measured && card)
            add_missing_figures(card, measured);
        else if (measured && has_own_measurements(measured))
            APPEND(catalogue->items, catalogue->count, measured);
    }
    qsort((void *)catalogue->items, catalogue->count, sizeof(struct known_card *), by_year);
    return true;
}

bool has_same_name(const struct known_card *card, const struct known_card *device) {
    for (size_t i = 0; device->device_count && i < card->device_count; i++)
        if (same_text(card->devices[i], device->devices[0])) return true;
    return false;
}

// A device states less memory than it is sold with: error correction takes up to an eighth, and the driver some more.
static bool has_same_memory(const struct known_card *card, const struct known_card *device) {
    const double share = value_of(device, FIGURE_MEMORY) / value_of(card, FIGURE_MEMORY);
    return share > 0.85 && share < 1.03;
}

const struct known_card *find_same_model(struct known_cards catalogue, const struct known_card *device) {
    for (EACH_CARD(card, catalogue))
        if (has_same_name(card, device) && has_same_memory(card, device)) return card;
    return NULL;
}

const struct known_card *find_like_model(struct known_cards catalogue, const struct known_card *device) {
    const bool any_memory = isnan(value_of(device, FIGURE_MEMORY));
    for (EACH_CARD(card, catalogue))
        if (has_same_name(card, device) && (any_memory || has_same_memory(card, device))) return card;
    const struct known_card *found = NULL;
    size_t count = 0;
    for (EACH_CARD(card, catalogue)) {
        if (!(any_memory || has_same_memory(card, device)) ||
            value_of(card, FIGURE_CAPABILITY) != value_of(device, FIGURE_CAPABILITY) ||
            value_of(card, FIGURE_MULTIPROCESSORS) != value_of(device, FIGURE_MULTIPROCESSORS))
            continue;
        found = card;
        count++;
    }
    return count == 1 ? found : NULL;
}
