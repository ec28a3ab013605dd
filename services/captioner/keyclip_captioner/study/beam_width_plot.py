"""A decoding study as one picture, after the paper's figure 15."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from keyclip_captioner.figure_png import as_png
from keyclip_captioner.study.beam_width_study import BeamWidthResult


def plot_study(results: list[BeamWidthResult]) -> bytes:
    titles = [result.title for result in results]
    times_s = [result.time_per_caption_s for result in results]
    colours = [f"C{index}" for index in range(len(results))]
    figure = Figure(figsize=(9, 6.4), layout="constrained")
    lengths, times, both, subjects = figure.subplots(2, 2).flat

    lengths.violinplot([[caption.words for caption in result.captions] for result in results], showmeans=True)
    lengths.set_xticks(range(1, len(titles) + 1), titles)
    lengths.yaxis.set_major_locator(MaxNLocator(integer=True))
    lengths.set(title="Caption length", ylabel="Words", ylim=(0, None))

    times.bar_label(times.bar(titles, times_s, color=colours), fmt="%.3g")
    times.margins(y=0.1)
    times.set(title="Time per caption", ylabel="Seconds")

    for result in results:
        both.errorbar(result.time_per_caption_s, result.mean_words, result.words_deviation, fmt="o", label=result.title)
    both.legend(loc="lower center", ncols=2)
    both.set(title="Length against time", xlabel="Seconds", ylabel="Words: mean and deviation")
    both.set(xlim=(0, None), ylim=(0, None))

    if known := results[0].subjects_known:
        bars = subjects.bar(titles, [100 * result.subjects_named / known for result in results], color=colours)
        subjects.bar_label(bars, [f"{result.subjects_named} of {known}" for result in results])
        subjects.set(title="Captions that name the subject", ylabel="%", ylim=(0, 108))
    else:
        subjects.remove()
    return as_png(figure)
