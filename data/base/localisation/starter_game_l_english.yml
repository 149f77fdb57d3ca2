l_english:
 fervor_trade:0 "Fervent Trade"
 fervor_war:0 "Fervent War"
 fervor_stability:0 "Fervent Stability"
