// Draws where the ranks' time went, as a bar for each band of ranks.
#include "model/words.h"
#include "render/pictures.h"

namespace rollcall::render {

std::string times_picture(const model::Times& times) {
    constexpr int label_width = 220;
    constexpr double bar_width = 700;
    constexpr std::size_t row_height = 30;
    const std::size_t height = row_height * times.bands.size();
    std::string out = fmt::format(
        R"(<svg class=times width=1060 viewBox="0 0 1060 {}" role=img aria-label="Time worked and waited, by ranks">)",
        height);
    for (std::size_t at = 0; at < times.bands.size(); ++at) {
        const model::TimeBand& band = times.bands[at];
        const std::string ranks = band.ranks.words();
        out += fmt::format(
            R"svg(<g transform="translate(0 {0})"><text class=label y=19{1}>{2}</text>)svg"
            R"(<rect class=other x={3} y=4 width={4:.0f} height=22 /><rect class={5} x={3} y=4 width={6:.1f} height=22 />)"
            R"(<rect class=inside x={7:.1f} y=4 width={8:.1f} height=22 /><text x={9:.0f} y=19>waited {10}</text></g>)"
            "\n",
            at * row_height, squeezed(ranks, label_width - 10), markup(ranks), label_width, bar_width,
            band.late ? "failed" : "collective", band.working * bar_width, label_width + band.working * bar_width,
            band.waiting * bar_width, label_width + bar_width + 10, model::percent(band.waiting));
    }
    return out +
           "</svg>\n<ul class=legend><li class=collective>working<li class=failed>working, and holding the others up"
           "<li class=inside>waiting for other ranks<li class=other>idle, or finished</ul>\n";
}

}  // namespace rollcall::render
