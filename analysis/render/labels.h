// Places the labels of a scattered chart whose marks may crowd together.
#ifndef GT_RENDER_LABELS_H
#define GT_RENDER_LABELS_H

#include "render/scale.h"

// Earlier marks choose first. A label that has no room beside its mark is left out.
void draw_short_labels(const struct chart *chart, const struct scale *x, const struct scale *y, FILE *out);

#endif
