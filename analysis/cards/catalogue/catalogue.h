// The catalogue: the cards that ship with the program. Each file of results/cards/ is one. A reference run adds what it
// measured to the card of the same name, or is a card of its own.
#ifndef GT_CARDS_CATALOGUE_CATALOGUE_H
#define GT_CARDS_CATALOGUE_CATALOGUE_H

#include "cards/catalogue/figures.h"

// It lies in the pool (util/pool.h). The catalogue's cards are in the order of their years.
struct known_cards {
    struct known_card **items;
    size_t count;
};
#define EACH_CARD(card, cards) EACH_POINTER(card, (cards).items, (cards).count)

bool open_catalogue(struct known_cards *catalogue, struct gt_error *error);

// The same without the reference runs, which are far larger, and in no order.
bool open_card_files(struct known_cards *catalogue, struct gt_error *error);

// The card of this name, in any case of letters, or NULL.
struct known_card *find_card(struct known_cards catalogue, const char *name);

// Whether CUDA gives the card the name that it gave the device.
bool has_same_name(const struct known_card *card, const struct known_card *device);

// The catalogue's card of exactly the same model, by the device's name and the size of its memory, or NULL.
const struct known_card *find_same_model(struct known_cards catalogue, const struct known_card *device);

// That card, or else the only one that agrees with all that `device` states of its name and memory, or else of its
// compute capability, multiprocessors and memory. NULL if there is none. It is good for a prediction, but no verdict.
const struct known_card *find_like_model(struct known_cards catalogue, const struct known_card *device);

#endif
