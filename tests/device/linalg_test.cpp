// Linear algebra. Results that are not unique are checked on the host, by what they multiply to.
#include <thread>

#include "device/agree.hpp"
#include "lamina/support/format.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

constexpr const char* kInexact[] = {"float32", "float64", "complex64", "complex128"};

std::string normal(std::string_view shape, std::string_view type, int seed) {
  return fmt::format(
      "astype(random_normal(({0}), seed={1}) + {2} * random_normal(({0}), seed=9{1}), {3})", shape,
      seed, type[0] == 'c' ? "1j" : "0", type);
}

/// Small whole numbers, whose sums of products are exact in any order.
std::string whole(std::string_view shape, std::string_view type, int seed) {
  return fmt::format("astype(rint(2 * {}), {})",
                     normal(shape, type[0] == 'c' ? type : "float64", seed), type);
}

/// Gives the results of a function on the GPU to the host's side, under these names.
void fetch(Both& both, const char* function, List<Value> arguments, List<const char*> names,
           List<Named> keywords = {}) {
  const std::vector<Array> results = Function(function).results(arguments, keywords);
  REQUIRE(results.size() == names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    CHECK(results[i].device() == gpu());
    both.let(names[i], results[i].to_device({}), results[i]);
  }
}

void same_on_host(const Both& both, std::string_view actual, std::string_view expected) {
  INFO(actual);
  CHECK(difference(both.on_host(actual), both.on_host(expected), {256, 4}) == "");
}

void is_orthonormal(const Both& both, std::string_view columns, std::string_view type) {
  const Array product = both.on_host(fmt::format("conj(matrix_transpose({0})) @ {0}", columns));
  const Array identity =
      both.on_host(fmt::format("eye({}, dtype={})", product.shape().back(), type));
  CHECK(difference(product, identity.broadcast(product.shape()), {256, 1}) == "");
}

}  // namespace

TEST_CASE("matmul takes every type") {
  for (const char* type : {"float32", "float64", "complex64", "complex128", "float16", "bfloat16",
                           "bool", "int8", "int32", "uint64"}) {
    INFO(type);
    Both both;
    both.let("a", whole("3, 5, 7", type, 1)).let("b", whole("3, 7, 6", type, 2));
    both.agree("a @ b", {0.5});
    both.agree("a[0] @ b[0]", {0.5});
  }
  Both both;
  both.let("big", "random_integers((9, 40), -2**62, 2**62, seed=3)");
  both.agree("big @ big.T");
  both.agree("big @ big[0], big[:, 0] @ big, big[0] @ big[1]");
  // In float16 itself, a sum of ones would stop at 2048.
  both.let("u", "ones((40, 1, 2, 2500), float16)").let("v", "ones((3, 2500, 2), float16)");
  both.agree("u[0, 0] @ v[0]");
  both.agree("u[:9] @ v");
  // TF32 would lose the last 13 bits.
  both.let("fine", "astype(1 + arange(64 * 64).reshape(64, 64) * 2.0**-23, float32)");
  both.let("one", "eye(64, dtype=float32)").agree("fine @ one");
}

TEST_CASE("matmul takes any layout, and batches that broadcast") {
  Both both;
  both.let("a", whole("4, 6, 8", "float64", 1)).let("b", whole("3, 8, 5", "float64", 2));
  both.let("many", whole("40, 1, 2, 8", "float64", 3)).let("z", whole("8, 3", "complex128", 4));
  for (const char* text : {"a[:, None] @ b",
                           "a @ b[0]",
                           "a[0] @ b",
                           "a[:, :3] @ b[1]",
                           "a[:, :1] @ b[1]",
                           "a[::-1] @ b[0]",
                           "a[:, ::-1] @ b[0]",
                           "a[0, :, ::2] @ b[0, ::2]",
                           "a @ b[0, :, 1]",
                           "a[0, 0] @ b",
                           "a[0, 0] @ a[1, 1]",
                           "a[:, :, :1] @ b[0, :1]",
                           "a[:, :, 0] @ a[0]",
                           "broadcast_to(a[0, 0], (6, 8)) @ b",
                           "broadcast_to(a[0], (3, 6, 8)) @ b[0]",
                           "many @ b",
                           "a @ z",
                           "a[:, :, :0] @ b[0, :0]",
                           "a[:0] @ b[0]",
                           "a[:, :0] @ b[0]",
                           "a @ b[0, :, :0]"}) {
    both.agree(text, {0.5});
  }
  both.agree_to_fail("a @ a");
  both.agree_to_fail("a @ b");

  const int64_t launches = emulated("launches");
  for (const char* text :
       {"a @ matrix_transpose(a)", "matrix_transpose(a) @ a",
        "matrix_transpose(b) @ matrix_transpose(a[:3])", "a[:, 1:, 2:] @ b[0, 2:, 1:]"})
    both.agree(text, {0.5});
  CHECK(emulated("launches") == launches);  // so nothing was copied

  both.let("square", "a[0, :, :6].copy()").let("out", "zeros((6, 6))");
  both.agree("matmul(square, square, out=out)", {0.5});
  both.agree("matmul(square, square, out=out.T)", {0.5});
  both.agree("matmul(square, square, out=square)", {0.5});
}

TEST_CASE("the other products agree") {
  Both both;
  both.let("a", whole("4, 6, 8", "float64", 1)).let("z", whole("3, 700", "complex64", 2));
  for (const char* text : {"vecdot(a, a[0])", "vecdot(a, a, axis=0)", "vecdot(z, z[1])",
                           "vecdot(a[..., :0], a[..., :0])", "outer(a[0], a[1, 0])",
                           "tensordot(a, a, [[0, 2], [0, 2]])", "tensordot(2, a, 0)",
                           "trace(a), trace(a, 3), trace(a, 9)"}) {
    both.agree(text, {0.5});
  }
  both.agree("cov(a[0]), cov(a[0], a[1], rowvar=False)", {64, 8});
  both.agree("cross(a[..., :3], a[0, 0, 3:6]), diagonal(a, 1), diagonal(a, -9)", {0.5});
  both.agree("matrix_power(a[..., :6], 0), matrix_power(a[..., :6], 5)", {0.5});
  both.agree("matrix_rank(a), matrix_rank(outer(a[0], a[1])), matrix_rank(a, rtol=0.5)");
}

TEST_CASE("missing and ragged operands are treated as on the CPU") {
  Both both;
  both.let("a", whole("3, 4", "float64", 1)).let("rows", "[[[1.0, 2], [3, 4]], [], [[5, 6]]]");
  both.agree("mask(a, a < 99) @ a.T", {0.5});
  both.agree_to_fail("mask(a, a != a[1, 2]) @ a.T");
  both.let("points", "unflatten(a, [1, 0, 2])");
  both.agree("points @ a.T", {0.5});
  both.agree("vecdot(rows, rows)", {0.5});
}

TEST_CASE("solvers agree, in batches and on a large matrix") {
  for (const char* type : kInexact) {
    for (const int order : {5, 40}) {
      INFO(type << " of order " << order);
      Both both;
      // Rows must be exchanged to bring the large numbers to the diagonal.
      both.let("a", fmt::format("({} / {} + eye({}, dtype={}))[:, ::-1].copy()",
                                normal(fmt::format("2, {0}, {0}", order), type, 1), 2 * order,
                                order, type));
      both.let("b", normal(fmt::format("{}, 3", order), type, 2));
      both.agree("solve(a, b), solve(a, b[:, 0]), inv(a), det(a), slogdet(a)", {256, 4});
    }
  }
  Both both;
  both.let("a", "[[[0, 2], [4, 0]], [[1, 2], [2, 4]], [[0, 0], [0, 0]]]");
  both.agree("det(a), slogdet(a), inv(a[0]), solve(a[0], a)", {4});
  both.agree(
      "det(a[:, :0, :0]), slogdet(a[:, :0, :0]), det(a[:0]), inv(a[:0]), solve(a[:0], a[0])");
  both.agree_to_fail("inv(a)");
  both.agree_to_fail("solve(a[:, None], a[0])");
  both.let("ones", "ones((40, 40))").agree_to_fail("inv(ones)");
  both.let("wide", "eye(4) * [1e200, 1e200, -1e-200, 1e-200]");
  both.agree("det(wide), slogdet(wide[:3, :3])", {16});
}

TEST_CASE("cholesky and eigh read one triangle") {
  for (const char* type : kInexact) {
    for (const int order : {4, 36}) {
      INFO(type << " of order " << order);
      Both both;
      both.let("r", normal(fmt::format("2, {0}, {0}", order), type, 1));
      both.let("h", fmt::format("r @ conj(matrix_transpose(r)) / {} + eye({}, dtype={})", 2 * order,
                                order, type));
      both.let("lower", "tril(h) + triu(h * nan, k=1)")
          .let("upper", "triu(h) + tril(h * nan, k=-1)");
      both.agree("cholesky(lower), cholesky(upper, upper=True), eigvalsh(lower)", {256, 4});
      for (const bool upper : {false, true}) {
        fetch(both, "eigh", {both.on_device(upper ? "upper" : "lower")}, {"w", "v"},
              {{"upper", upper}});
        same_on_host(both, "w", "eigvalsh(h)");
        same_on_host(both, "h @ v", "v * w[:, None]");
        is_orthonormal(both, "v", type);
      }
    }
  }
  Both both;
  both.let("a", "[[[2, 0], [0, 2]], [[1, 2], [2, 1]], [[1, 0], [nan, 1]], [[inf, 0], [0, 1]]]");
  for (const char* text : {"cholesky(a)", "cholesky(a[::-1])", "cholesky(a[2])", "eigh(a)",
                           "eigvalsh(a, upper=True)", "svd(a)", "svdvals(a[:, :1])", "pinv(a)"}) {
    both.agree_to_fail(text);
  }
  both.let("large", "eye(40) * (30 - arange(40))").agree_to_fail("cholesky(large)");
  both.agree("cholesky(a[:0]), eigh(a[:0]), eigh(a[:, :0, :0])");
}

TEST_CASE("qr and svd factorise tall and wide matrices") {
  for (const char* type : kInexact) {
    for (const char* shape : {"2, 7, 4", "2, 3, 6", "5, 5", "1, 1"}) {
      INFO(type << " of the shape " << shape);
      Both both;
      both.let("a", normal(shape, type, 1));
      const Array a = both.on_device("a");
      const int64_t least = std::min(a.shape().back(), a.shape().end()[-2]);
      for (const bool is_full : {false, true}) {
        const char* const mode = is_full ? "complete" : "reduced";
        fetch(both, "qr", {a, mode}, {"q", "r"});
        same_on_host(both, "q @ r", "a");
        CHECK(difference(both.on_host("r"), both.on_host("triu(r)")) == "");
        is_orthonormal(both, "q", type);

        fetch(both, "svd", {a, is_full}, {"u", "s", "vh"});
        same_on_host(both, "s", "svdvals(a)");
        same_on_host(
            both, fmt::format("(u[..., :{0}] * s[..., None, :]) @ vh[..., :{0}, :]", least), "a");
        is_orthonormal(both, "u", type);
        is_orthonormal(both, "matrix_transpose(vh)", type);
      }
      both.agree("svdvals(a)", {256, 4});
    }
  }
  Both both;
  both.let("a", normal("2, 7, 4", "float64", 2));
  both.agree("pinv(a), pinv(matrix_transpose(a), rtol=0.5)", {1024, 1});
  both.agree("qr(a[:, :, :0], 'complete'), svd(a[:, :0]), svd(a[:0]), qr(a[:0])");
}

TEST_CASE("norms and distances agree") {
  Both both;
  both.let("a", normal("2, 9, 12", "float64", 1)).let("b", normal("20, 12", "float64", 2));
  both.agree("norm(a), vector_norm(a, axis=1), vector_norm(a * 1e200), matrix_norm(a, ord=1)",
             {64});
  both.agree("matrix_norm(a, ord=2), matrix_norm(a, ord='nuc')", {256});
  for (const char* metric : {"euclidean", "sqeuclidean", "cityblock", "cosine"}) {
    both.agree(fmt::format("cdist(a, b, '{0}'), cdist(b, b, '{0}')", metric), {64, 1});
    both.agree(fmt::format("cdist(a[..., :0], b[:, :0], '{}')", metric));
  }
  both.agree("cdist(a, b[:1]), cdist(a[:, :1], b), cdist(a, b[:0])", {64});
  both.let("far", "astype(b * 1e30, float32)").agree("cdist(far, far)", {4});
}

TEST_CASE("what the GPU lacks is an error") {
  Both both;
  both.let("a", "eye(3)");
  for (const char* text : {"eig(a)", "eigvals(a)", "lstsq(a, a)"}) {
    CHECK_FAILS(both.on_device(text), UNSUPPORTED, "runs only on the CPU");
  }
  CHECK_FAILS(call("matmul", {both.on_host("a"), both.on_device("a")}), VALUE,
              "bring them together");
}

TEST_CASE("threads share the libraries, and no memory is lost") {
  Both both;
  both.let("a", normal("3, 6, 6", "float64", 1));
  constexpr const char* kWork = "svdvals(a @ a), det(a)";
  const int64_t allocations = emulated("live_allocations");
  {
    std::vector<Array> results(4);
    {
      std::vector<std::jthread> threads;
      threads.reserve(results.size());
      for (Array& result : results) threads.emplace_back([&] { result = both.on_device(kWork); });
    }
    for (const Array& result : results)
      CHECK(difference(result, both.on_host(kWork), {1024, 16}) == "");
  }
  CHECK(emulated("live_allocations") == allocations);
}
