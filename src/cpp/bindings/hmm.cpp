#include "facsfast/hmm.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "bindings/conversions.hpp"
#include "bindings/guarded.hpp"
#include "facsfast/k_means.hpp"
#include "hmm/posterior_mode.hpp"

namespace facsfast::bindings {
namespace {

std::vector<double> to_vector(const Array<double>& array) {
  return {array.data(), array.data() + array.size()};
}

Hmm make_hmm(py::handle start_in, py::handle transitions, py::handle weights_in,
             py::handle means_in, py::handle spreads, bool full) {
  const auto start = input<double>(start_in, "start", {any_length});
  const py::ssize_t states = start.shape(0);
  const auto weights = input<double>(weights_in, "weights", {states, any_length});
  const auto means = input<double>(means_in, "means", {states, weights.shape(1), any_length});
  const py::ssize_t mixtures = means.shape(1), features = means.shape(2);
  HmmParameters given{length(means, 0),
                      length(means, 1),
                      length(means, 2),
                      to_vector(start),
                      to_vector(input<double>(transitions, "transitions", {states, states})),
                      to_vector(weights),
                      to_vector(means),
                      {}};
  if (full) {
    given.factors =
        to_vector(input<double>(spreads, "factors", {states, mixtures, features, features}));
  } else {
    given.variances = to_vector(input<double>(spreads, "variances", {states, mixtures, features}));
  }
  return Hmm(std::move(given));
}

// A read-only view of one parameter, with the first `Axes` of states, mixtures and features.
template <std::vector<double> HmmParameters::* Member, std::size_t Axes>
Array<double> parameter(const py::object& self) {
  const HmmParameters& parameters = self.cast<const Hmm&>().parameters();
  Shape shape{extent(parameters.states), extent(parameters.mixtures), extent(parameters.features)};
  shape.resize(Axes);
  if (Member == &HmmParameters::transitions) shape.back() = shape.front();
  if ((parameters.*Member).empty()) throw py::value_error("the model has full covariances");
  const Array<double> array(shape, (parameters.*Member).data(), self);
  array.attr("setflags")(py::arg("write") = false);
  return array;
}

std::vector<std::size_t> sequence_lengths(py::handle value) {
  if (value.is_none()) return {};
  const py::array given = numeric_array(value, "lengths");
  if (given.size() == 0) throw py::value_error("lengths must not be empty");
  if (given.dtype().kind() != 'i' && given.dtype().kind() != 'u') {
    throw py::type_error("lengths must be integers");
  }
  // A negative length becomes a huge one, which the core refuses.
  const auto lengths = input<std::int64_t>(given, "lengths", {any_length});
  return {lengths.data(), lengths.data() + lengths.size()};
}

struct Observations {
  Observations(const Hmm& model, py::handle values, py::handle lengths_in)
      : array(input<double>(values, "X", {any_length, extent(model.parameters().features)})),
        lengths(sequence_lengths(lengths_in)) {}

  Array<double> array;
  std::vector<std::size_t> lengths;
};

double score(const Hmm& model, py::handle values, py::handle lengths) {
  const Observations data(model, values, lengths);
  return without_gil([&] { return model.score(view(data.array), data.lengths); });
}

Array<double> score_sequences(const Hmm& model, py::handle values, py::handle lengths,
                              py::handle out) {
  const Observations data(model, values, lengths);
  const py::ssize_t count = std::max<py::ssize_t>(1, extent(data.lengths.size()));
  auto scores = output<double>(out, {count}, {data.array});
  const auto target = mutable_view(scores);
  without_gil([&] { model.score(view(data.array), data.lengths, target); });
  return scores;
}

std::pair<double, Array<double>> posteriors(const Hmm& model, py::handle values, py::handle lengths,
                                            py::handle out) {
  const Observations data(model, values, lengths);
  auto probabilities =
      output<double>(out, {data.array.shape(0), extent(model.parameters().states)}, {data.array});
  const auto target = mutable_view(probabilities);
  return {without_gil([&] { return model.posteriors(view(data.array), data.lengths, target); }),
          probabilities};
}

std::pair<double, Array<std::int64_t>> viterbi(const Hmm& model, py::handle values,
                                               py::handle lengths, py::handle out) {
  const Observations data(model, values, lengths);
  auto path = output<std::int64_t>(out, {data.array.shape(0)}, {data.array});
  const auto target = mutable_view(path);
  return {without_gil([&] { return model.viterbi(view(data.array), data.lengths, target); }), path};
}

using Sums = Array<double>;

// The fields of HmmStatistics, in order.
std::tuple<double, Sums, Sums, Sums, Sums, Sums, bool> expect(const Hmm& model, py::handle values,
                                                              py::handle lengths) {
  const Observations data(model, values, lengths);
  const auto sums = without_gil([&] { return model.expect(view(data.array), data.lengths); });
  const HmmParameters& given = model.parameters();
  const py::ssize_t states = extent(given.states), mixtures = extent(given.mixtures);
  const Shape means{states, mixtures, extent(given.features)};
  Shape squares = means;
  if (!given.factors.empty()) squares.push_back(means.back());
  return {sums.log_likelihood,
          copy_of<double>(sums.start, {states}),
          copy_of<double>(sums.transitions, {states, states}),
          copy_of<double>(sums.counts, {states, mixtures}),
          copy_of<double>(sums.offsets, means),
          copy_of<double>(sums.squares, squares),
          sums.underflows};
}

// The score, HmmStatistics::underflows, and the flat fields of PosteriorMode. `priors` and `chosen`
// are in the order of those; `counts` are for the means and the scatter.
std::tuple<double, bool, std::optional<std::array<Sums, 4>>> posterior_mode(
    const Hmm& model, py::handle values, py::handle lengths,
    const std::array<py::object, 4>& priors, std::array<double, 2> counts,
    const std::string& pooling, std::array<bool, 4> chosen) {
  const Observations data(model, values, lengths);
  const auto prior = [&](std::size_t i) {
    return input<double>(priors[i], "priors", {any_length});
  };
  const auto start = prior(0), transitions = prior(1), means = prior(2), scatter = prior(3);
  const auto sharing = named<hmm::Pooling>(pooling, "pooling", {"none", "features", "states"});
  const auto sums = without_gil([&] { return model.expect(view(data.array), data.lengths); });
  const auto mode = hmm::posterior_mode(
      model.parameters(), sums,
      {view(start), view(transitions), view(means), counts[0], view(scatter), counts[1], sharing},
      {.start = chosen[0], .transitions = chosen[1], .means = chosen[2], .variances = chosen[3]});
  if (!mode) return {sums.log_likelihood, sums.underflows, std::nullopt};
  return {sums.log_likelihood, sums.underflows,
          std::array{flat_copy(mode->start), flat_copy(mode->transitions), flat_copy(mode->means),
                     flat_copy(mode->covariances)}};
}

// The fields of Clusters, in order.
std::tuple<Array<std::int32_t>, Array<double>, Array<std::int32_t>> cluster(py::handle points_in,
                                                                            std::size_t clusters,
                                                                            py::handle draws_in,
                                                                            bool single) {
  const auto points = input<double>(points_in, "points", {any_length, any_length});
  const auto draws = input<double>(draws_in, "draws", {any_length, any_length});
  const auto found = without_gil([&] {
    return k_means(view(points), length(points, 1), clusters, view(draws), length(draws, 0),
                   single);
  });
  const py::ssize_t count = extent(clusters);
  return {copy_of<std::int32_t>(found.seeds, {extent(found.seeds.size()) / count, count}),
          copy_of<double>(found.centres, {found.centres.empty() ? 0 : count, points.shape(1)}),
          flat_copy(found.labels)};
}

std::tuple<Hmm, double, std::vector<std::size_t>> reestimate(const Hmm& model, py::handle values,
                                                             py::handle lengths,
                                                             py::handle floor_in, bool start,
                                                             bool transitions, bool weights,
                                                             bool means, bool variances) {
  const Observations data(model, values, lengths);
  const auto floor = input<double>(floor_in, "variance_floor", {data.array.shape(1)});
  return without_gil([&] {
    HmmReestimate step = model.reestimate(view(data.array), data.lengths, view(floor),
                                          {start, transitions, weights, means, variances});
    return std::tuple(Hmm(std::move(step.parameters)), step.log_likelihood, step.unvisited);
  });
}

class BoundFilter {
 public:
  explicit BoundFilter(const Hmm& model)
      : filter_(model),
        states_(extent(model.parameters().states)),
        features_(extent(model.parameters().features)) {}

  void reset() {
    filter_.run([](HmmFilter& filter) { filter.reset(); });
  }

  double log_likelihood() {
    return filter_.run([](HmmFilter& filter) { return filter.log_likelihood(); });
  }

  Array<double> step(py::handle values, double fraction, py::handle out) {
    const auto observation = input<double>(values, "observation", {features_});
    return probabilities(
        out, [&](HmmFilter& filter) { return filter.step(view(observation), fraction); });
  }

  Array<double> smoothed(py::handle values, py::handle fractions_in, py::handle out) {
    const auto later = input<double>(values, "later_observations", {any_length, features_});
    const auto given = input<double>(fractions_in, "fractions");
    if (given.ndim() > 0) require_shape(given, "fractions", Shape{later.shape(0)});
    const auto fractions =
        given.ndim() > 0 ? to_vector(given) : std::vector(length(later, 0), *given.data());
    return probabilities(
        out, [&](HmmFilter& filter) { return filter.smoothed(view(later), fractions); });
  }

 private:
  template <class Work>
  Array<double> probabilities(py::handle out, const Work& work) {
    auto result = output<double>(out, {states_});
    double* target = result.mutable_data();
    filter_.run([&](HmmFilter& filter) { std::ranges::copy(work(filter), target); });
    return result;
  }

  Guarded<HmmFilter> filter_;
  py::ssize_t states_, features_;
};

}  // namespace

void bind_hmm(py::module_& module) {
  using py::arg;
  py::class_<Hmm>(module, "Hmm")
      .def(py::init(&make_hmm), arg("start"), arg("transitions"), arg("weights"), arg("means"),
           arg("spreads"), arg("full") = false)
      .def("start", &parameter<&HmmParameters::start, 1>)
      .def("transitions", &parameter<&HmmParameters::transitions, 2>)
      .def("weights", &parameter<&HmmParameters::weights, 2>)
      .def("means", &parameter<&HmmParameters::means, 3>)
      .def("variances", &parameter<&HmmParameters::variances, 3>)
      .def("score", &score, arg("X"), arg("lengths"))
      .def("score_sequences", &score_sequences, arg("X"), arg("lengths"), arg("out"))
      .def("posteriors", &posteriors, arg("X"), arg("lengths"), arg("out"))
      .def("viterbi", &viterbi, arg("X"), arg("lengths"), arg("out"))
      .def("expect", &expect, arg("X"), arg("lengths"))
      .def("posterior_mode", &posterior_mode, arg("X"), arg("lengths"), arg("priors"),
           arg("counts"), arg("pooling"), arg("chosen"))
      .def("reestimate", &reestimate, arg("X"), arg("lengths"), arg("variance_floor"), arg("start"),
           arg("transitions"), arg("weights"), arg("means"), arg("variances"));

  module.def("k_means", &cluster, arg("points"), arg("clusters"), arg("draws"),
             arg("single") = false);

  py::class_<BoundFilter>(module, "HmmFilter")
      .def(py::init<const Hmm&>(), arg("model"))
      .def("reset", &BoundFilter::reset)
      .def("log_likelihood", &BoundFilter::log_likelihood)
      .def("step", &BoundFilter::step, arg("observation"), arg("fraction"), arg("out"))
      .def("smoothed", &BoundFilter::smoothed, arg("later_observations"), arg("fractions"),
           arg("out"));
}

}  // namespace facsfast::bindings
