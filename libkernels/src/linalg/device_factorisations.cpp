// Solvers and factorisations on a GPU. The back end overwrites matrices in Fortran order, which are
// held here as contiguous arrays of their transposes.
#include <algorithm>

#include "engine/apply.hpp"
#include "lamina/support/algebra.hpp"
#include "lamina/support/guard.hpp"
#include "linalg/define.hpp"
#include "linalg/on_device.hpp"

namespace lamina::linalg {
namespace {

using backend::Register;

/// What is kept of a matrix. It is the sign that a column minus a row may have there.
enum class Part : int8_t { kLower = -1, kAll = 0, kUpper = 1 };

/// What the factorisations of one batch share.
class Work {
 public:
  explicit Work(const MatrixBatch& batch) : batch_(batch), faults_(make(LAM_TAG_INT32, {})) {}

  backend::Algebra& algebra() const { return backend::gpu_of(batch_.device().get()).algebra(); }
  const Array& fault_array() const { return faults_; }
  int32_t* faults() const { return data_of<int32_t>(faults_); }

  /// An unwritten array with these extents under the batch's.
  Array make(Tag tag, List<int64_t> core) const {
    Ints shape = batch_.shape();
    shape.append(core);
    return new_array(number_type(tag), std::span<const int64_t>(shape), batch_.device());
  }
  /// The same for the transposes of some matrices, and with those in it.
  Array room_for(const Array& x) const { return make(tag_of(x), {extent(x, -1), extent(x, -2)}); }
  Array transposes_of(const Array& x) const {
    Array copy = room_for(x);
    copy.assign(transpose_matrices(x));
    return copy;
  }

  /// The matrices whose transposes an array holds.
  backend::Matrices matrices(const Array& transposes) const {
    return {batch_.tag(),
            batch_.count(),
            extent(transposes, -1),
            extent(transposes, -2),
            element_count(transposes.shape().last(2)),
            transposes.data()};
  }

  /// The position of the first matrix with a fault, or -1. It waits for the work.
  int64_t first_fault() const {
    const Array here = faults_.to_device({});
    const std::span<const int32_t> all(data_of<int32_t>(here), batch_.count());
    const auto found = std::ranges::find_if(all, [](int32_t fault) { return fault != 0; });
    if (found == all.end()) return -1;
    if (*found < 0) fail(LAM_ERROR_INTERNAL, "the GPU's solver refused its argument {}", -*found);
    return found - all.begin();
  }
  void refuse(int64_t position, const char* fault) const {
    if (position >= 0) batch_.fail_at(position, fault);
  }

 private:
  const MatrixBatch& batch_;
  Array faults_;
};

/// Reads a part of each matrix, and zeros for the rest.
Register read_part(DeviceJob& job, const Array& from, Part part) {
  const auto sign = static_cast<int64_t>(part);
  const Register is_kept = job.call("T formula(int64_t side) { return side >= 0; }", LAM_TAG_BOOL,
                                    {last_coordinates(job, {-sign, sign})});
  return job.read(View::of(from.get(), job.shape().size()), {.when = is_kept});
}

/// Copies a part of each matrix, of whose diagonal only the real parts count. Returns the position
/// of the first in which that part is not finite, or -1.
int64_t copy_finite(const Array& to, const Array& from, Part part) {
  DeviceJob job(processor_of(to), to.shape());
  const Register values = read_part(job, from, part);
  Register stored = values;
  if (is_complex(tag_of(to)) && part != Part::kAll) {
    stored = job.call("T formula(T x, int64_t side) { return side == 0 ? T{x.re, 0} : x; }",
                      tag_of(to), {values, last_coordinates(job, {-1, 1})});
  }
  store(job, to, stored);
  const int64_t found = run_and_find(
      job, job.call("T formula(First x) { return !is_finite(x); }", LAM_TAG_BOOL, {values}));
  return found < 0 ? -1 : found / element_count(to.shape().last(2));
}

/// Copies the triangles of Hermitian matrices that are to be read into the lower ones of the back
/// end. An upper one stands for the conjugate matrix there.
int64_t copy_triangles(const Array& transposes, const Array& x, bool upper) {
  return copy_finite(transposes, upper ? x : transpose_matrices(x), Part::kUpper);
}

/// Folds each row of the job into a new array of the batch's shape.
Array fold_pivots(const Work& work, DeviceJob& job, backend::Fold::Operation operation,
                  Register values) {
  Array results = work.make(job.tag(values), {});
  const int64_t count = element_count(results.shape());
  const int64_t order = job.shape().back();
  check(job.gpu().fold_rows(job.program(),
                            {operation, values, backend::kNone, results.data(), job.tag(values)},
                            {count, order, nullptr, count * order}));
  return results;
}

}  // namespace

void solve_on_device(const MatrixBatch& batch, bool has_sides) {
  if (batch.count() == 0) return;
  const Work work(batch);
  const int64_t order = extent(batch.array(0), -1);
  const bool has_vectors = has_sides && batch.array(1).ndim() == 1;
  const Array a = work.transposes_of(batch.array(0));
  const Array sides = work.transposes_of(!has_sides ? identity(order, batch.tag(), batch.device())
                                         : has_vectors ? as_columns(batch.array(1))
                                                       : batch.array(1));
  const Array room = work.make(LAM_TAG_INT64, {order});
  backend::Swaps swaps{room.data()};
  check(work.algebra().eliminate(work.matrices(a), work.matrices(sides), swaps, work.faults()));
  const Array& result = batch.array(has_sides ? 2 : 1);
  (has_vectors ? as_columns(result) : result).assign(transpose_matrices(sides));
  work.refuse(work.first_fault(), kSingular);
}

void determinants_on_device(const MatrixBatch& batch, bool takes_logarithms) {
  if (batch.count() == 0) return;
  const int64_t order = extent(batch.array(0), -1);
  if (order == 0) {
    apply("add", {zeroed(batch.array(1)), 1}, batch.array(1));
    if (takes_logarithms) zeroed(batch.array(2));
    return;
  }
  const Work work(batch);
  const Array a = work.transposes_of(batch.array(0));
  const Array room = work.make(LAM_TAG_INT64, {order});
  backend::Swaps swaps{room.data()};
  check(work.algebra().eliminate(work.matrices(a), {}, swaps, work.faults()));

  Ints swap_strides(room.strides());
  for (int64_t& stride : swap_strides)
    stride = stride / size_of(LAM_TAG_INT64) * size_of(swaps.tag);
  const Tag wide = promote(batch.tag(), LAM_TAG_FLOAT64);
  // The pivots, negated for each exchange. What follows a pivot of zero is not trusted.
  const auto fold = [&](backend::Fold::Operation operation, const char* formula, Tag result) {
    DeviceJob job(batch.device(), room.shape());
    const Register pivots = job.call(
        "T formula(T x, int64_t swap, int64_t row, int32_t fault) {"
        " return fault != 0 ? T{} : swap != row ? -x : x; }",
        wide,
        {job.convert(job.read(diagonals_of(a)), wide),
         job.load(number_type(swaps.tag), {swaps.data, 0, swap_strides}),
         last_coordinates(job, {1}, 1), job.read(as_columns(work.fault_array()))});
    return fold_pivots(work, job, operation,
                       formula != nullptr ? job.call(formula, result, {pivots}) : pivots);
  };
  const char* const sign = is_complex(wide)
                               ? "T formula(T x) { const double size = magnitude(x);"
                                 " return size == 0 ? T{} : T{x.re / size, x.im / size}; }"
                               : "T formula(T x) { return x > 0 ? 1 : x < 0 ? -1 : x; }";
  // Adding 0 turns -0.0 into 0.0.
  apply("add", {fold(backend::Fold::kProduct, takes_logarithms ? sign : nullptr, wide), 0},
        batch.array(1));
  if (!takes_logarithms) return;
  batch.array(2).assign(
      convert(fold(backend::Fold::kSum, "T formula(First x) { return log(magnitude(x)); }",
                   LAM_TAG_FLOAT64),
              real_tag(batch.tag())));
}

void cholesky_on_device(const MatrixBatch& batch, bool upper) {
  if (batch.count() == 0) return;
  const Work work(batch);
  const Array a = work.room_for(batch.array(0));
  const int64_t unfit = copy_triangles(a, batch.array(0), upper);
  check(work.algebra().cholesky(work.matrices(a), work.faults()));
  // The factorisation need not stop at the NaN that an overflow leads to.
  const int64_t overflowed = copy_finite(batch.array(1), upper ? a : transpose_matrices(a),
                                         upper ? Part::kUpper : Part::kLower);
  // As unsigned, -1 is last.
  const auto first = static_cast<int64_t>(
      std::min<uint64_t>({static_cast<uint64_t>(unfit), static_cast<uint64_t>(overflowed),
                          static_cast<uint64_t>(work.first_fault())}));
  work.refuse(first, first == unfit ? kNotFinite : kIndefinite);
}

void qr_on_device(const MatrixBatch& batch) {
  if (batch.count() == 0) return;
  const Work work(batch);
  const Array& x = batch.array(0);
  const Array& r = batch.array(2);
  const int64_t rows = extent(x, -2);
  const int64_t columns = extent(x, -1);
  const int64_t inner = extent(r, -2);
  const Array a = work.make(batch.tag(), {std::max(columns, inner), rows});
  const Array scales = work.make(batch.tag(), {std::min(rows, columns)});
  const auto corner = [&](int64_t height, int64_t width) {
    return transpose_matrices(a)(ellipsis, Slice{0, height}, Slice{0, width});
  };
  if (inner > columns) zeroed(a);
  corner(rows, columns).assign(x);
  backend::Matrices matrices = work.matrices(a);
  matrices.columns = columns;
  check(work.algebra().reflect(matrices, scales.data(), work.faults()));

  const Array triangles = corner(inner, columns);
  DeviceJob job(batch.device(), r.shape());
  store(job, r, read_part(job, triangles, Part::kUpper));
  job.run();

  matrices.columns = inner;
  check(work.algebra().expand(matrices, extent(scales, -1), scales.data(), work.faults()));
  batch.array(1).assign(corner(rows, inner));
}

void svd_on_device(const MatrixBatch& batch, bool with_vectors) {
  if (batch.count() == 0) return;
  const Work work(batch);
  // The back end takes the transpose of a wide matrix, whose factors are Vh and U in C order.
  const bool is_wide = extent(batch.array(0), -2) < extent(batch.array(0), -1);
  const Array tall = is_wide ? transpose_matrices(batch.array(0)) : batch.array(0);
  const Array a = work.room_for(tall);
  work.refuse(copy_finite(a, transpose_matrices(tall), Part::kAll), kNotFinite);
  if (!with_vectors) {
    check(work.algebra().svd(work.matrices(a), batch.array(1).data(), {}, {}, work.faults()));
    return work.refuse(work.first_fault(), kDiverges);
  }
  const Array& u = batch.array(1);
  const Array& vh = batch.array(3);
  const Array left = is_wide ? vh : work.room_for(u);
  const Array right = is_wide ? u : work.room_for(vh);
  check(work.algebra().svd(work.matrices(a), batch.array(2).data(), work.matrices(left),
                           work.matrices(right), work.faults()));
  work.refuse(work.first_fault(), kDiverges);
  if (is_wide) return;
  u.assign(transpose_matrices(left));
  vh.assign(transpose_matrices(right));
}

void eigh_on_device(const MatrixBatch& batch, bool upper, bool with_vectors) {
  if (batch.count() == 0) return;
  const Work work(batch);
  const Array a = work.room_for(batch.array(0));
  work.refuse(copy_triangles(a, batch.array(0), upper), kNotFinite);
  check(work.algebra().eigh(work.matrices(a), batch.array(1).data(), with_vectors, work.faults()));
  work.refuse(work.first_fault(), kDiverges);
  if (with_vectors) batch.array(2).assign(transpose_matrices(upper ? conjugated(a) : a));
}

}  // namespace lamina::linalg
