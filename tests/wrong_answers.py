"""A plausible student error for each exercise. It runs after the solution, and overrides it."""

WRONG_ANSWERS = {
    "pr": [
        # The RMSE instead of the MSE, and a step up the gradient.
        "start_loss, new_w, new_b = start_loss**0.5, 200 - new_w, 400 - new_b",
        # No activation, and no call of `fit`.
        "my_network = keras.Sequential([keras.Input((14,)), layers.Dense(64), layers.Dense(1)])",
        # Looks for the monomer in one column only.
        "is_test = measurements['name_a'] == new_monomer",
    ],
    "00": [
        # Only the first two columns are plausible.
        "weighted_fingerprint = [1, 4, 99]",
        # The bias of a filter that is two units wide.
        "my_bias = -1",
        # The variance instead of the standard deviation.
        "std_by_length = {length: std**2 for length, std in std_by_length.items()}",
    ],
    "01": [
        # The opposite sign, and the scatter of one model in place of that of the differences.
        "mean_difference, half_width = -mean_difference, 1.862 * np.std(rmse_q, ddof=1)",
        # Fits to the test rows.
        "solution = compute_test_rmse\n"
        "compute_test_rmse = lambda train, test: solution(test, test)",
        # The mean squared error.
        "new_group_rmse = new_group_rmse**2",
    ],
    "02": [
        # Standard deviations instead of variances.
        "best_r2 = 1 - replicate_std / 25\naveraged_r2 = 1 - replicate_std / 50",
        # Scores the training rows.
        "def compute_split_r2(random_state):\n"
        "    train, _ = train_test_split(practice, test_size=0.2, random_state=random_state)\n"
        "    return make_model('ridge').fit(train, train['snr']).score(train, train['snr'])",
        # Compares consecutive random states, not the best and worst of four.
        "r2_ranges = [abs(compute_split_r2(n) - compute_split_r2(n + 1)) for n in range(10)]",
        # Flattens the positions, which keeps their order.
        "def build_pooled(inputs):\n"
        "    return layers.Dense(1)(layers.Flatten()(inputs['image']))\n"
        "pooled_network = make_model('keras', build=build_pooled, epochs=2)\n"
        "pooled_network.fit(practice, practice['snr'])",
    ],
    "03": [
        # R² computed as the square of r, and the mean squared error.
        "biased_r2 = biased_r**2\nbiased_rmse = offset**2",
        # Counts sources, not rows.
        "def compute_leaked_fraction(train, test):\n"
        "    return test['reference'].drop_duplicates().isin(train['reference']).mean()",
        # The mean squared errors.
        "random_rmse, new_monomer_rmse = random_rmse**2, new_monomer_rmse**2",
    ],
    "04": [
        # Fox's equation in °C.
        "fox_celsius = 1 / (weight_percent / 100 / 105 + (1 - weight_percent / 100) / -45)",
        # Swaps the molar masses.
        "solution = compute_weight_fraction\n"
        "compute_weight_fraction = lambda a, b, fraction_a: solution(b, a, fraction_a)",
        # Predicted minus measured.
        "residuals = [-residual for residual in residuals]",
        # Scores the training rows, and takes the range of the repeats for the interval.
        "capstone_r2[-1] = replica.score(training, training['tg_k'])\n"
        "capstone_low, capstone_high = min(capstone_r2), max(capstone_r2)",
        # Ignores the margin, and judges the midpoint.
        "judge_claim = lambda low, high: 'reproduced' if low + high > 1.5 else 'not reproduced'",
    ],
    "05": [
        # Equal weights for the three kinds of dyad.
        "tg_random = (t_aa + t_bb + t_ab) / 3",
        # Divides by the unit count, not by the bond count.
        "solution = compute_dyad_tg\n"
        "compute_dyad_tg = lambda chain: solution(chain) * (len(chain) - 1) / len(chain)",
        # Omits the gradient.
        "ordered_fraction = np.mean(random_tg > block_tg)",
    ],
    "06": [
        # One order of the inputs, not the mean over both.
        "shap_monomer, shap_fraction = 266 - 260, joint_prediction - 266",
        # Swaps the monomers but not the fraction.
        "def predict_symmetric(model, a, b, fraction_a):\n"
        "    return (model(a, b, fraction_a) + model(b, a, fraction_a)) / 2",
        # A layer for each monomer, and equal weights in place of the fractions.
        "def build_two_encoders(inputs):\n"
        "    parts = inputs['vector'][:, :32], inputs['vector'][:, 32:64]\n"
        "    a, b = (layers.Dense(32, activation='relu')(part) for part in parts)\n"
        "    return layers.Dense(1)(layers.Dense(32, activation='relu')((a + b) / 2))\n"
        "shared_dnn = train_small_network(build_two_encoders)",
        # Exchanges the two kinds of cross-validation.
        "leaky_rmse, grouped_rmse = grouped_rmse, leaky_rmse",
    ],
    "07": [
        # Mw instead of Mn.
        "compute_ends_per_unit = lambda mw_kda, dispersity: 86.09 / (1000 * mw_kda)",
        # Pearson's coefficient instead of Spearman's.
        "def compute_spearman_times_slope(ratios, mw):\n"
        "    line = stats.linregress(mw, ratios)\n"
        "    return line.rvalue * line.slope",
        # Fits Mw itself, with the default settings.
        "def train_log_network(training_films, layer_sizes):\n"
        "    pipeline = make_pipeline(RatioSelector(), SigmoidNetwork(layer_sizes, restarts=1))\n"
        "    return pipeline.fit(training_films, training_films['mw_kg_per_mol'])",
        # Natural logarithms.
        "solution = compute_test_rmse\n"
        "compute_test_rmse = lambda train, test: solution(train, test) * np.log(10)",
    ],
    "08": [
        # Swaps the molar masses.
        "x_acrylate = compute_mole_fraction(weight_percent / 100, 104.15, 128.17)",
        # A percentile without the finite-sample correction.
        "compute_half_width = lambda errors, percent: np.percentile(np.abs(errors), percent)",
        # Takes the half-width for the standard deviation.
        "hit_chance = norm.cdf(23, 18 + offset, 8) - norm.cdf(17, 18 + offset, 8)",
        # The half-width instead of the width.
        "width = {key: value / 2 for key, value in width.items()}",
    ],
    "09": [
        # Ignores the dilations.
        "receptive_field = 1 + 3 * (window_width - 1)",
        # Exchanges the beads instead of reversing the chain.
        "def compute_leaked_share(train, test):\n"
        "    exchange = str.maketrans('AB', 'BA')\n"
        "    return np.mean([text in train or text.translate(exchange) in train for text in test])",
        # Flattens instead of pooling, and has no activation.
        "def build_window_network(inputs, width):\n"
        "    return layers.Dense(1)(layers.Flatten()(layers.Conv1D(16, width)(inputs['image'])))",
    ],
    "10": [
        # Natural logarithms, and infinity for a saturated point.
        "convert_percent_transmittance = lambda percent: -np.log(np.abs(percent) / 100)",
        # The norm of the residual, not its square.
        "solution = compute_q\ncompute_q = lambda *arguments: np.sqrt(solution(*arguments))",
        # The mean squared error.
        "solution_3 = compute_neighbor_rmse\n"
        "compute_neighbor_rmse = lambda *arguments: solution_3(*arguments) ** 2",
    ],
}
