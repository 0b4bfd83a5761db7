# The R peers of the analysis suite. Implements `RMethods` of lib/protocol.ts, with one JSON message on each line.

# Replaces `fraction` of the elements by NA, at the same indices as adapters/analysis.js.
insert_missing_values <- function(x, fraction) {
  indices <- matrix(seq_along(x) - 1, nrow(x), byrow = TRUE)
  replace(x, (indices^2 * 0.6180339887) %% 1 < fraction, NA)
}

# Each takes the data and the component count, and returns the call to time.
CALL_FACTORIES <- list(
  parallelAnalysis = function(x, n_components) {
    function() capture.output(psych::fa.parallel(x, fa = "pc", n.iter = 200, plot = FALSE))
  },
  crossValidate = function(x, n_components) {
    function() {
      missMDA::estim_ncpPCA(x, ncp.max = 2 * n_components, method.cv = "Kfold", nbsim = 5, verbose = FALSE)
    }
  },
  fitAndDescribe = function(x, n_components) {
    function() FactoMineR::PCA(x, ncp = n_components, graph = FALSE)
  },
  varimax = function(x, n_components) {
    fit <- prcomp(x, rank. = n_components)
    scaled_loadings <- fit$rotation %*% diag(fit$sdev[1:n_components])
    # With the default eps of 1e-5, the loadings have only two or three correct digits.
    function() varimax(scaled_loadings, eps = 1e-15)
  },
  fitImputeMissing = function(x, n_components) {
    incomplete <- insert_missing_values(x, 0.2)
    function() missMDA::imputePCA(incomplete, ncp = n_components, scale = FALSE)
  },
  robustFit = function(x, n_components) {
    function() rrcov::PcaHubert(x, k = n_components, kmax = n_components)
  }
)

prepared_call <- NULL
get_time_ms <- function() 1000 * as.numeric(Sys.time())

METHODS <- list(
  prepareJob = function(job) {
    data <- job$data
    x <- matrix(readBin(data$file, "double", data$rows * data$cols), data$rows, byrow = TRUE)
    prepared_call <<- CALL_FACTORIES[[job$options$functionName]](x, job$options$nComponents)
    NULL
  },
  timeJob = function(job, batchMs = 0) {
    times <- list()
    deadline <- get_time_ms() + batchMs
    while (length(times) == 0 || get_time_ms() < deadline) {
      start <- get_time_ms()
      suppressWarnings(prepared_call())
      times[[length(times) + 1]] <- get_time_ms() - start
    }
    list(times = times, values = list())
  },
  releaseJobs = function() prepared_call <<- NULL,
  getVersions = function() {
    packages <- c("base", "FactoMineR", "missMDA", "psych", "rrcov")
    # Loading the packages here excludes that time from the first timed call.
    versions <- sapply(packages, function(name) getNamespaceVersion(loadNamespace(name)))
    paste("R:", paste(packages, versions, collapse = ", "))
  }
)

input <- file("stdin", "r")
while (length(line <- readLines(input, 1)) > 0) {
  request <- jsonlite::fromJSON(line, simplifyVector = FALSE)
  reply <- tryCatch(
    list(result = do.call(METHODS[[request$method]], request$params)),
    error = function(error) list(error = conditionMessage(error))
  )
  writeLines(jsonlite::toJSON(reply, auto_unbox = TRUE, digits = NA, null = "null"))
  flush(stdout())
}
